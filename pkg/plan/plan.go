// Package plan says what applying some manifests would do to nodes and hosts. It writes nothing.
// Make does all that the command's plan does.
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

// Options say what is to be planned, and who applies it.
type Options struct {
	// Files are files, folders, or - for Stdin. Kustomizations are folders to build.
	Files, Kustomizations []string
	Stdin                 io.Reader
	// Exclude has patterns for the names and paths to leave out of a folder.
	Exclude []string
	// Objects are planned beside those of the files.
	Objects []*unstructured.Unstructured
	// Base has the paths of the files as they were. An object that has left them is planned as deleted.
	Base []string

	// Namespace is that of the objects which name none. By default it is "default".
	Namespace string
	// OnlyNamespace makes an object of another namespace a fault.
	OnlyNamespace bool
	OtherKinds    OtherKinds

	// Apply is how ironpool would apply them. By default its field manager is "ironpool".
	Apply   metav1.ApplyOptions
	Applier Applier

	// Notice, if set, is told of each warning, and of each file or object that is left out.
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

// OtherKinds is what becomes of an object that is not of ironpool's kinds. By default it is a fault.
type OtherKinds string

// The ways with other kinds.
const (
	RefuseOtherKinds OtherKinds = "refuse"
	SkipOtherKinds   OtherKinds = "skip"
	ApplyOtherKinds  OtherKinds = "apply"
)

// Applier is who applies the objects.
type Applier int

const (
	// Anyone makes a dry run of Options.Apply. Where the stored object shows that another tool
	// applies it, the changes and effects are those of that tool's apply. It needs the right to patch.
	Anyone Applier = iota
	// Ironpool plans Options.Apply alone.
	Ironpool
	// GitOps plans each object as its own tool would apply it, so that tool's fields are no conflict. It needs only
	// get and list, since the dry run is made in this process. No admission webhook or policy sees it.
	GitOps
)

// Report is all that a plan has found.
type Report struct {
	// Entries has one for each of Objects, in their order. Then come those of the faulty objects that
	// would disrupt, and those of the objects that are deleted.
	Entries []Entry
	// Objects are those that are fit to apply, in the order in which to apply them.
	Objects []*unstructured.Unstructured
	// Faults are those of the files themselves.
	Faults manifest.Errors
	// NotJudged names the objects that could reach machines in a way that a plan cannot tell.
	NotJudged []string
}

// Disrupts says whether anything that is running would be stopped.
func (r Report) Disrupts() bool { return slices.ContainsFunc(r.Entries, Entry.Disrupts) }

// Err returns the faults of the files and the errors of the entries, as manifest.Errors, or nil if there are none.
func (r Report) Err() error {
	faults := slices.Clone(r.Faults)
	for _, entry := range r.Entries {
		for _, problem := range entry.Errors {
			faults = append(faults, &manifest.Error{File: entry.Object(), Err: errors.New(problem)})
		}
	}
	if len(faults) == 0 {
		return nil
	}
	return faults
}

// Make reads the manifests, checks them as validate does, and plans them. What is wrong with one object
// is in the report's Err, and the rest go on. An error means that there is no plan.
func Make(ctx context.Context, config *rest.Config, options Options) (Report, error) {
	options.Apply.FieldManager = cmp.Or(options.Apply.FieldManager, "ironpool")
	in, err := admit(ctx, config, options)
	if err != nil {
		return Report{}, err
	}
	base, err := readBase(ctx, options)
	if err != nil {
		return Report{}, err
	}
	if len(in.objects)+len(in.faults)+len(base) == 0 {
		return Report{}, input.ErrNoneOfOurs
	}
	if options.Applier == Ironpool && len(in.faults) > 0 {
		return Report{Faults: in.faults}, nil // It would apply nothing.
	}

	p, err := newPlanner(ctx, config, options, base, in.skipped)
	if err != nil {
		return Report{}, err
	}
	// Another tool may apply an object that ironpool would not, so its effects are shown beside its faults.
	entries, err := p.plan(ctx, slices.Concat(in.objects, in.faulty))
	if err != nil {
		return Report{}, err
	}
	entries = withoutRepeatedFaults(entries, len(in.objects), len(in.faulty))
	return Report{Entries: entries, Objects: in.objects, Faults: in.faults, NotJudged: notJudged(entries, in.skipped)}, nil
}

// withoutRepeatedFaults keeps of the faulty objects' entries only their effects.
func withoutRepeatedFaults(entries []Entry, sound, faulty int) []Entry {
	kept := append([]Entry{}, entries[:sound]...)
	for _, entry := range entries[sound : sound+faulty] {
		if entry.Disrupts() {
			entry.Errors = nil
			kept = append(kept, entry)
		}
	}
	return append(kept, entries[sound+faulty:]...)
}

func notJudged(entries []Entry, skipped []*unstructured.Unstructured) (names []string) {
	for _, entry := range entries {
		if entry.NotJudged {
			names = append(names, entry.Object())
		}
	}
	for _, object := range skipped {
		if mayReachMachines(object) {
			names = append(names, input.Describe(object))
		}
	}
	return names
}
