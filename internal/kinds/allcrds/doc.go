// Package allcrds lists the CRD of every kind, also those that crds.All leaves out.
package allcrds
