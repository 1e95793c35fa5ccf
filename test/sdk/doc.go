// Package sdk tests the generated code as a whole, on a real API server and on the fakes.
package sdk
