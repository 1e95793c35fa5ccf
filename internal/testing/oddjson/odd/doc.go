// Package odd is what the generator makes of oddjson.All.
package odd
