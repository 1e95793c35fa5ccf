package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ironpool-dev/ironpool/internal/fleet/input"
	"github.com/ironpool-dev/ironpool/pkg/plan"
)

// inputFlags say where a subcommand's manifests come from.
type inputFlags struct{ input.Source }

func (a *app) addInput(command *cobra.Command) *inputFlags {
	in, flags := &inputFlags{input.Source{Stdin: a.stdin, Notice: a.say}}, command.Flags()
	flags.StringArrayVarP(&in.Files, "filename", "f", nil, "a file, a folder, or - for standard input; a kustomization is built; may be repeated")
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

// changeFlags are those that plan, apply and wait share.
type changeFlags struct {
	in          *inputFlags
	options     metav1.ApplyOptions
	base, allow []string
}

func (a *app) addChangeFlags(command *cobra.Command) *changeFlags {
	f := &changeFlags{in: a.addInput(command)}
	command.Flags().StringVar(&f.options.FieldManager, "field-manager", "ironpool", "who owns the fields that ironpool applies")
	return f
}

// addGateFlags adds those that plan and apply share.
func (f *changeFlags) addGateFlags(command *cobra.Command, allows string) {
	command.Flags().BoolVar(&f.options.Force, "force-conflicts", false, "take fields that other managers hold")
	command.Flags().StringArrayVar(&f.allow, "allow", nil, allows+"; may be repeated")
}

func (f *changeFlags) addBase(command *cobra.Command) {
	command.Flags().StringArrayVar(&f.base, "base", nil, "a git revision, or the paths of the files as they were; by default it is taken from git")
}

func (f *changeFlags) check(command *cobra.Command, args []string) error {
	return errors.Join(f.in.required(command, args), plan.CheckAllow(f.allow))
}

func (a *app) planOptions(f *changeFlags) (plan.Options, error) {
	namespace, err := a.namespace()
	return plan.Options{
		Files: f.in.Files, Kustomizations: f.in.Kustomizations, Exclude: f.in.Exclude, Stdin: a.stdin, Base: f.base, Allow: f.allow,
		Namespace: namespace.Name, OnlyNamespace: namespace.IsRequired, Apply: f.options, Notice: a.say,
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
