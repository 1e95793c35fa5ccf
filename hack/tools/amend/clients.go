package main

import (
	"errors"
	"path/filepath"
	"strings"
)

func amendClients() error {
	return errors.Join(
		amend("clientset/versioned/typed/*/*/*.go", amendTypedClient),
		amend("clientset/versioned/fake/clientset_generated.go", func(file *source) {
			const stock = "\tcs.AddReactor(\"*\", \"*\", testing.ObjectReaction(o))\n"
			file.replace(2, stock, "\tcs.AddReactor(\"*\", \"*\", fakescale.Reaction(o))\n"+stock)
			file.use("fakescale")
		}),
	)
}

func amendTypedClient(file *source) {
	name := filepath.Base(file.path)
	if name == "doc.go" || name == "generated_expansion.go" {
		return
	}
	if strings.HasSuffix(name, "_client.go") {
		file.replace(1, "config.NegotiatedSerializer = rest.CodecFactoryForGeneratedClient(scheme.Scheme, scheme.Codecs).WithoutConversion()",
			"fastcodec.Configure(config, fastcodec.Ours(scheme.Scheme))")
		file.use("fastcodec")
		return
	}
	// Any other file is one kind's client.
	file.replace(1, "\tgentype \"k8s.io/client-go/gentype\"\n", "")
	file.replace(1, "*gentype.ClientWithListAndApply[", "*safewrite.Client[")
	file.replace(1, "gentype.NewClientWithListAndApply[", "safewrite.NewClient[")
	file.use("safewrite")
}
