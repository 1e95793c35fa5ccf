// Package hostrules has what a write or a read of a BareMetalInstance must know of the hub's operator.
package hostrules
