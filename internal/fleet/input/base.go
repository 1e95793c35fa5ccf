package input

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

// Base is the input as it was before the change.
type Base struct {
	Documents []manifest.Document
	// IsWhole says that every part of the input has a base, so that nothing can have left it unseen.
	IsWhole bool
	// IsInGit says that the input is in a checkout, though perhaps new there.
	IsInGit bool
	// paths are those of the input that git had too.
	paths []string
	// inGit are the documents of the input as it is that are in git's files, and not for instance in ignored ones.
	inGit []manifest.Document
	// outside are the documents that the commit's links lead to, in files as they are now.
	outside []manifest.Document
	// lacksAPart says that a path of the input, or a file that it links to, is not in the base at all.
	lacksAPart bool
}

// Unseen returns the objects of the input that may have been there before, though the base lacks them.
func (b Base) Unseen(now []*unstructured.Unstructured) sets.Set[*unstructured.Unstructured] {
	if b.IsWhole {
		return nil
	}
	unseen := sets.New(now...)
	if !b.lacksAPart {
		for _, document := range b.inGit {
			unseen.Delete(document.Object)
		}
	}
	return unseen
}

// Explains says whether a fault of the input is only that the change has removed a path, or all that was in it.
func (b Base) Explains(fault *manifest.Error) bool {
	if errors.Is(fault, manifest.ErrNoFiles) {
		return b.IsWhole
	}
	return errors.Is(fault, fs.ErrNotExist) && slices.Contains(b.paths, fault.File)
}

// ReadBase reads the paths or the one revision that are given. With none it asks git: the base is where the branch left
// the default branch, or on that branch the commit before the change. now is the input as it is.
func (s Source) ReadBase(ctx context.Context, given []string, now []manifest.Document) (Base, error) {
	base, err := s.readBase(ctx, given, now)
	if err != nil {
		return Base{}, fmt.Errorf("the base cannot be had, so what has left the files is not known: %w", err)
	}
	return base, nil
}

func (s Source) readBase(ctx context.Context, given []string, now []manifest.Document) (Base, error) {
	if len(given) > 0 {
		return s.readGiven(ctx, s.checkout(), given, now)
	}
	checkout, err := s.checkout().withPinner(ctx)
	if err != nil || checkout == "" {
		return Base{}, err
	}
	commit, isOnDefault, err := checkout.fork(ctx)
	if err != nil {
		return Base{}, err
	}
	base, err := s.readCommit(ctx, checkout, commit, now)
	if err != nil {
		return Base{}, err
	}
	if !isOnDefault {
		s.sayBase(commit, "where this branch left the default branch")
		return base, nil
	}
	edits, err := checkout.git(ctx, nil, "--no-optional-locks", "status", "--porcelain", "--untracked-files=normal")
	if err != nil {
		return Base{}, err
	}
	if edits != "" && base.differsFrom(now) {
		s.sayBase(commit, "which is HEAD, since the manifests have uncommitted edits")
		return base, nil
	}
	// Nothing is uncommitted, so the change is the last commit.
	if commit, err = checkout.parent(ctx); err != nil {
		return Base{}, err
	}
	s.sayBase(commit, "the commit before HEAD")
	return s.readCommit(ctx, checkout, commit, now)
}

func (s Source) sayBase(commit, why string) {
	if commit != "" {
		s.Notice.Say("the base is %.8s, %s", commit, why)
	}
}

func (s Source) paths() []string { return slices.Concat(s.Files, s.Kustomizations) }

// checkout returns that of the first path which is in one.
func (s Source) checkout() repository {
	for _, path := range s.paths() {
		if found := repositoryOf(path); path != "-" && found != "" {
			return found
		}
	}
	return ""
}

// differsFrom says whether an object of git's files has come, gone or changed. What git does not have is no difference.
func (b Base) differsFrom(now []manifest.Document) bool {
	return !hasAll(now, b.Documents) || !hasAll(slices.Concat(b.Documents, b.outside), b.inGit)
}

// hasAll ignores the order, which depends on how each folder is named to the command.
func hasAll(documents, wanted []manifest.Document) bool {
	byName := map[string][]*unstructured.Unstructured{}
	for _, document := range documents {
		name := Describe(document.Object)
		byName[name] = append(byName[name], document.Object)
	}
	for _, document := range wanted {
		isTheSame := func(object *unstructured.Unstructured) bool { return reflect.DeepEqual(object, document.Object) }
		if !slices.ContainsFunc(byName[Describe(document.Object)], isTheSame) {
			return false
		}
	}
	return true
}

func (s Source) readGiven(ctx context.Context, checkout repository, given []string, now []manifest.Document) (_ Base, err error) {
	commit := ""
	if len(given) == 1 && checkout != "" && !filepath.IsAbs(given[0]) && !strings.HasPrefix(given[0], ".") {
		if commit, err = checkout.commit(ctx, given[0]); err != nil {
			return Base{}, err
		}
	}
	_, missing := os.Stat(given[0])
	switch {
	case commit != "" && missing == nil:
		return Base{}, fmt.Errorf("%q is both a path and a revision: write ./%[1]s or %[1]s~0", given[0])
	case commit != "":
		return s.readCommit(ctx, checkout, commit, now)
	case missing != nil && checkout != "":
		return Base{}, fmt.Errorf("%q is neither a path nor a revision that this clone has: mend the name, or fetch it", given[0])
	case missing != nil && given[0] != "-":
		return Base{}, fmt.Errorf("%w; a revision will do only for files that are in git", missing)
	}

	base := Base{IsWhole: true}
	for _, path := range given {
		documents, err := Source{Files: []string{path}, Exclude: s.Exclude, Stdin: s.Stdin}.readFormer(ctx, strings.NewReplacer())
		if err != nil {
			return Base{}, err
		}
		if len(documents) == 0 {
			return Base{}, fmt.Errorf("%s has no object, as when the command that wrote it has failed: write it again, or leave --base out", path)
		}
		base.Documents = append(base.Documents, documents...)
	}
	return base, nil
}

// readFormer fails only on a fault that may hide an object. Any other is what the change may be there to mend.
func (s Source) readFormer(ctx context.Context, names *strings.Replacer) ([]manifest.Document, error) {
	s.KeepUnknownFields = true
	documents, faults, err := s.Read(ctx)
	for _, fault := range faults {
		if fault.Field == "" && !errors.Is(fault, manifest.ErrNoFiles) {
			return nil, fmt.Errorf("%s; give --base a revision or a path that can be read", names.Replace(fault.Error()))
		}
	}
	return documents, err
}
