package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ironpool-dev/ironpool/internal/fleet/input"
	"github.com/ironpool-dev/ironpool/pkg/plan"
)

// inputFlags say where a subcommand's manifests come from.
type inputFlags struct{ input.Source }

func (a *app) addInput(command *cobra.Command) *inputFlags {
	in, flags := &inputFlags{input.Source{Stdin: a.stdin, Notice: a.say}}, command.Flags()
	flags.StringArrayVarP(&in.Files, "filename", "f", nil, "a file, a folder, or - for standard input; may be repeated")
	flags.StringArrayVarP(&in.Kustomizations, "kustomize", "k", nil, "a folder to build with kustomize; may be repeated")
	flags.StringArrayVar(&in.Exclude, "exclude", nil,
		"in a folder, leave out what has this name or path, such as 'templates' or '*.tmpl.yaml'; may be repeated")
	return in
}

func (in *inputFlags) required(_ *cobra.Command, args []string) error {
	if len(args) > 0 || in.IsEmpty() {
		return errors.New("name each file or folder with -f, or a kustomization with -k")
	}
	return nil
}

// changeFlags are those that plan and apply share.
type changeFlags struct {
	in      *inputFlags
	others  otherKinds
	options metav1.ApplyOptions
}

func (a *app) addChangeFlags(command *cobra.Command) *changeFlags {
	f := &changeFlags{in: a.addInput(command), others: otherKinds(plan.RefuseOtherKinds)}
	command.Flags().Var(&f.others, "other-kinds", "what to do with objects of other kinds: refuse, skip or apply")
	command.Flags().StringVar(&f.options.FieldManager, "field-manager", "ironpool", "who owns the applied fields")
	command.Flags().BoolVar(&f.options.Force, "force-conflicts", false, "take fields that other managers hold")
	return f
}

func (a *app) planOptions(f *changeFlags) (plan.Options, error) {
	namespace, err := a.namespace()
	return plan.Options{
		Files: f.in.Files, Kustomizations: f.in.Kustomizations, Exclude: f.in.Exclude, Stdin: a.stdin,
		Namespace: namespace.Name, OnlyNamespace: namespace.IsRequired, OtherKinds: plan.OtherKinds(f.others),
		Apply: f.options, Notice: a.say,
	}, err
}

// namespace is that of --namespace, or else the kubeconfig's.
func (a *app) namespace() (input.Namespace, error) {
	name, isFromFlag, err := a.cluster.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return input.Namespace{}, fmt.Errorf("load kubeconfig: %w", err)
	}
	return input.Namespace{Name: name, IsRequired: isFromFlag}, nil
}

// otherKinds is the value of --other-kinds.
type otherKinds plan.OtherKinds

func (o *otherKinds) String() string { return string(*o) }
func (o *otherKinds) Type() string   { return "action" }
func (o *otherKinds) Set(value string) error {
	if !slices.Contains([]plan.OtherKinds{plan.RefuseOtherKinds, plan.SkipOtherKinds, plan.ApplyOtherKinds}, plan.OtherKinds(value)) {
		return errors.New("use refuse, skip or apply")
	}
	*o = otherKinds(value)
	return nil
}
