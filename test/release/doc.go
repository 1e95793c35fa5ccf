// Package release tests the images that are shipped.
package release
