package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

// readCommit reads the source's paths as a commit has them. The commit "" has none.
func (s Source) readCommit(ctx context.Context, checkout repository, commit string, now []manifest.Document) (base Base, err error) {
	if commit == "" {
		return Base{IsInGit: true}, nil
	}
	scratch, err := os.MkdirTemp("", "ironpool-base-")
	if err != nil {
		return Base{}, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	root := filepath.Join(realPath(scratch), "tree")
	lacking, exportErr := checkout.export(ctx, commit, root, filepath.Join(scratch, "index"))
	gits, filesErr := checkout.files(ctx)
	if err := errors.Join(exportErr, filesErr, s.checkSubmodules(checkout, lacking)); err != nil {
		return Base{}, err
	}
	inCommit := func(path string) string { return root + strings.TrimPrefix(realPath(path), string(checkout)) }

	former := Source{Exclude: slices.Clone(s.Exclude)}
	for _, pattern := range s.Exclude {
		former.Exclude = append(former.Exclude, inCommit(pattern))
	}
	for _, path := range s.paths() {
		if _, missing := os.Stat(inCommit(path)); path != "-" && isWithin(realPath(path), string(checkout)) && missing == nil {
			base.paths, former.Files = append(base.paths, path), append(former.Files, inCommit(path))
		}
	}
	read, err := former.readFormer(ctx, strings.NewReplacer(root+"/", commit[:8]+":"))
	// A link may lead out of the commit, to a file as it is now.
	base.Documents = comingFrom(read, func(file string) bool { return isWithin(file, root) })
	base.outside = comingFrom(read, func(file string) bool { return !isWithin(file, root) })
	base.inGit, base.lacksAPart = comingFrom(now, gits.Has), len(base.paths) < len(s.paths()) || len(base.outside) > 0
	base.IsInGit, base.IsWhole = true, !base.lacksAPart && len(base.inGit) == len(now)
	return base, err
}

// checkSubmodules fails if the input has, or is in, one of some submodules whose former files cannot be had.
func (s Source) checkSubmodules(checkout repository, lacking []string) error {
	for _, submodule := range slices.Sorted(slices.Values(lacking)) {
		overlaps := slices.ContainsFunc(s.paths(), func(path string) bool {
			return path != "-" && (isWithin(submodule, realPath(path)) || isWithin(realPath(path), submodule))
		})
		if overlaps && !slices.Contains(s.Exclude, filepath.Base(submodule)) {
			return fmt.Errorf("the submodule %s has changed, and this clone lacks its former commit: fetch its history, give --base a path, "+
				"or if it has no manifests add --exclude %s", strings.TrimPrefix(submodule, string(checkout)+"/"), filepath.Base(submodule))
		}
	}
	return nil
}

func isWithin(path, folder string) bool { return strings.HasPrefix(path+"/", folder+"/") }

// comingFrom returns the documents whose file, or whose kustomization's, is wanted by its real path.
func comingFrom(documents []manifest.Document, isWanted func(file string) bool) (kept []manifest.Document) {
	verdicts := map[string]bool{}
	for _, document := range documents {
		origin := cmp.Or(BuildOf(document), document.File)
		if _, isKnown := verdicts[origin]; !isKnown {
			verdicts[origin] = slices.ContainsFunc(filesOf(origin), isWanted)
		}
		if verdicts[origin] {
			kept = append(kept, document)
		}
	}
	return kept
}

// filesOf returns the real path of a file, or each that the kustomization of a build may have.
func filesOf(origin string) (paths []string) {
	folder, isBuilt := strings.CutPrefix(origin, buildPrefix)
	if !isBuilt {
		return []string{realPath(origin)}
	}
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		paths = append(paths, filepath.Join(realPath(folder), name))
	}
	return paths
}
