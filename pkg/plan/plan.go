// Package plan says what applying some manifests would do to nodes and hosts. It only gets and lists.
// Make does all that the command's plan does, and Wait all that its wait -f does.
//
// A plan makes a step for each object of the input and of its base. It finds each object's tool from its managedFields, and tries
// that tool's own request on a server in memory. Only then does it judge the steps, since a pool's effects may depend on a later
// ConfigMap. Wait repeats the first half until nothing differs, and an offline plan puts the base in the cluster's place.
package plan

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/internal/fleet/input"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

// Options say what is to be planned. Only the input is needed.
type Options struct {
	// Files are files, folders, or - for Stdin. A folder that has a kustomization is built, and so is each of Kustomizations.
	Files, Kustomizations []string
	Stdin                 io.Reader
	// Exclude has patterns for the names and paths to leave out of a folder.
	Exclude []string
	// Objects are planned beside those of the files.
	Objects []*unstructured.Unstructured
	// Base is one git revision, or the paths of the files as they were. By default it is taken from git.
	Base []string
	// Allow names the objects whose disruption is meant, as pool/NAME, instance/NAME or KIND/NAME, maybe with a namespace in the middle.
	Allow []string
	// Offline compares the files with their base, and asks no cluster. The config may then be nil.
	Offline bool

	// Namespace is that of the objects which name none. By default it is "default".
	Namespace string
	// OnlyNamespace makes an object of another namespace a fault.
	OnlyNamespace bool

	// Apply is how ironpool applies an object that no other tool does. By default its field manager is "ironpool".
	Apply metav1.ApplyOptions
	// ByIronpool plans that apply for every object, by a dry run on the cluster, which needs the right to patch. It deletes nothing.
	ByIronpool bool

	// Notice, if set, is told of each warning, and of each file that is left out.
	Notice func(text string)
}

func (o Options) source() input.Source {
	return input.Source{
		Files: o.Files, Kustomizations: o.Kustomizations, Exclude: o.Exclude, Stdin: o.Stdin, Objects: o.Objects,
		KeepUnknownFields: true, Notice: o.Notice,
	}
}

func (o Options) namespace() input.Namespace {
	return input.Namespace{Name: o.Namespace, IsRequired: o.OnlyNamespace}
}

func (o Options) fieldManager() string { return cmp.Or(o.Apply.FieldManager, "ironpool") }

// Report is all that a plan has found.
type Report struct {
	// Entries has one for each of Objects, in their order. Then come those of the faulty objects that
	// would disrupt, and those of the objects that are not in the input any more.
	Entries []Entry
	// Objects are those that are fit to apply, in the order in which to apply them.
	Objects []*unstructured.Unstructured
	// Faults are those of the files themselves.
	Faults manifest.Errors
}

// Err is the gate's verdict. It returns the faults of the files and the errors of the entries, as manifest.Errors.
// With none, it wraps ErrNotAllowed if an object that Options.Allow does not name disrupts anything, or is not judged.
func (r Report) Err() error {
	faults := slices.Clone(r.Faults)
	for _, entry := range r.Entries {
		for _, problem := range entry.Errors {
			faults = append(faults, &manifest.Error{File: entry.Object(), Err: errors.New(problem)})
		}
	}
	if len(faults) > 0 {
		return faults
	}
	return Refusal(r.Entries)
}

// Make reads the manifests, checks them as validate does, and plans each as the tool that applies it would. What is
// wrong with one object is in the report's Err, and the rest go on. An error means that there is no plan.
func Make(ctx context.Context, config *rest.Config, options Options) (Report, error) {
	if err := CheckAllow(options.Allow); err != nil {
		return Report{}, err
	}
	in, err := admit(ctx, config, options)
	if err != nil {
		return Report{}, err
	}
	if options.ByIronpool && len(in.faults) > 0 {
		return Report{Faults: in.faults}, nil // It would apply nothing.
	}

	var steps []*step
	if options.Offline {
		steps, err = compareWithBase(ctx, in)
	} else {
		steps, err = compareWithCluster(ctx, config, in, options)
	}
	if err != nil {
		return Report{}, err
	}
	entries := entriesOf(steps, in)
	allow(entries, options)
	return Report{Entries: entries, Objects: in.objects, Faults: in.faults}, nil
}

// entriesOf keeps of a faulty object's entry only its effects: another tool may apply what ironpool would not.
func entriesOf(steps []*step, in admitted) []Entry {
	entries := []Entry{}
	for i, s := range steps {
		isFaulty := i >= len(in.objects) && i < len(in.objects)+len(in.faulty)
		if isFaulty {
			s.Errors = nil
		}
		if !isFaulty || s.Disrupts() {
			entries = append(entries, s.Entry)
		}
	}
	return entries
}
