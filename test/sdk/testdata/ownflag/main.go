package main

import (
	"flag"
	"fmt"

	_ "github.com/ironpool-dev/ironpool"
	_ "github.com/ironpool-dev/ironpool/clientset/versioned"
	_ "github.com/ironpool-dev/ironpool/informers/externalversions"
	_ "github.com/ironpool-dev/ironpool/pkg/nodepool"
	_ "github.com/ironpool-dev/ironpool/pkg/strictfake"
)

func main() {
	kubeconfig := flag.String("kubeconfig", "", "")
	flag.Parse()
	fmt.Println(*kubeconfig)
}
