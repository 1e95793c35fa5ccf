// Package release tests what is shipped: the images, and the programs against those of the last release.
package release
