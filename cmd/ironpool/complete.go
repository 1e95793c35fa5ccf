package main

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"

	"github.com/ironpool-dev/ironpool/internal/kinds"
)

// completionTimeout keeps a cluster that does not answer from freezing the shell.
const completionTimeout = 3 * time.Second

// completeNames offers every object as status and wait take it.
func (a *app) completeNames(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	var names []string
	for _, kind := range kinds.All() {
		if kind.Word() == "" {
			continue
		}
		for _, name := range a.namesOf(command.Context(), kind.Kind) {
			names = append(names, kind.Word()+"/"+name)
			if kind.Kind == kinds.OpenshiftNodePool && typed != "" {
				names = append(names, name)
			}
		}
	}
	return offer(names, typed)
}

func (a *app) completePool(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return offer(nil, typed)
	}
	return offer(a.namesOf(command.Context(), kinds.OpenshiftNodePool), typed)
}

func (a *app) completePower(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	switch len(args) {
	case 0:
		return offer([]string{"on", "off", "restart"}, typed)
	case 1:
		return offer(a.namesOf(command.Context(), kinds.BareMetalInstance), typed)
	default:
		return offer(nil, typed)
	}
}

func offer(names []string, typed string) ([]string, cobra.ShellCompDirective) {
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, typed) }), cobra.ShellCompDirectiveNoFileComp
}

// namesOf offers nothing on an error, which goes to cobra's log: a shell has no place for it.
func (a *app) namesOf(ctx context.Context, kindName string) []string {
	names, err := a.listNames(ctx, kindName)
	if err != nil {
		cobra.CompDebugln(err.Error(), false)
	}
	return names
}

func (a *app) listNames(ctx context.Context, kindName string) (names []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	config, configErr := a.config()
	namespace, _, namespaceErr := a.cluster.ToRawKubeConfigLoader().Namespace()
	if err := cmp.Or(configErr, namespaceErr); err != nil {
		return nil, err
	}
	client, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	kind := kinds.Named(kindName)
	if !kind.Namespaced {
		namespace = ""
	}
	list, err := client.Resource(kind.Resource()).Namespace(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, item := range list.Items {
		names = append(names, item.Name)
	}
	return names, nil
}
