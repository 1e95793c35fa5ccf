// Command decodergen prints a JSON decoder for each type of one set, built on internal/sdk/fastjson.
//
//	decodergen ours|karpenter|odd
package main

import (
	"log"
	"os"
	"reflect"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/fastjson/generate"
	"github.com/ironpool-dev/ironpool/internal/testing/oddjson"
)

func main() {
	var roots []reflect.Type
	switch set := os.Args[len(os.Args)-1]; set {
	case "ours":
		for _, kind := range kinds.All() {
			roots = append(roots, reflect.TypeOf(kind.New()).Elem(), reflect.TypeOf(kind.NewList()).Elem())
		}
	case "karpenter":
		roots = []reflect.Type{
			reflect.TypeFor[karpv1.NodePool](), reflect.TypeFor[karpv1.NodePoolList](),
			reflect.TypeFor[karpv1.NodeClaim](), reflect.TypeFor[karpv1.NodeClaimList](),
		}
	case "odd":
		roots = []reflect.Type{reflect.TypeFor[oddjson.All]()}
	default:
		log.Fatal("usage: decodergen ours|karpenter|odd")
	}
	source, err := generate.Source(os.Args[1], roots...)
	if err == nil {
		_, err = os.Stdout.Write(source)
	}
	if err != nil {
		log.Fatal(err)
	}
}
