package input

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// repository is a checkout, by the real path of its root.
type repository string

// repositoryOf returns the checkout that holds a path, which need not exist, or "".
func repositoryOf(path string) repository {
	for folder := realPath(path); ; folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, ".git")); err == nil {
			return repository(folder)
		}
		if filepath.Dir(folder) == folder {
			return ""
		}
	}
}

// git returns what a command prints, or "" if it answers a question with no: git says that by the exit code 1 and no message.
func (r repository) git(ctx context.Context, environment []string, args ...string) (string, error) {
	var complaint strings.Builder
	command := exec.CommandContext(ctx, "git", append([]string{"-C", string(r)}, args...)...)
	command.Env, command.Stderr = append(os.Environ(), environment...), &complaint
	out, err := command.Output()
	if exit, hasExited := errors.AsType[*exec.ExitError](err); hasExited && exit.ExitCode() == 1 && complaint.Len() == 0 {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("git %s: %w %s", args[0], err, strings.TrimSpace(complaint.String()))
	}
	return strings.TrimSpace(string(out)), nil
}

// withPinner returns the checkout whose history has the change. For a submodule that is on no branch, as git leaves
// one, that is the checkout which pins it. r may be "".
func (r repository) withPinner(ctx context.Context) (repository, error) {
	if r == "" {
		return "", nil
	}
	pinner, pinnerErr := r.git(ctx, nil, "rev-parse", "--show-superproject-working-tree")
	branch, branchErr := r.git(ctx, nil, "branch", "--show-current")
	if err := errors.Join(pinnerErr, branchErr); err != nil || pinner == "" || branch != "" {
		return r, err
	}
	return repository(realPath(pinner)).withPinner(ctx)
}

// commit returns "" if there is no such revision.
func (r repository) commit(ctx context.Context, revision string) (string, error) {
	return r.git(ctx, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
}

const fetchMore = "fetch the history, as with 'git fetch --unshallow origin +refs/heads/*:refs/remotes/origin/*' or 'fetch-depth: 0', or give --base"

// defaultBranch returns its short name and its commit.
func (r repository) defaultBranch(ctx context.Context) (name, commit string, err error) {
	announced, announcedErr := r.git(ctx, nil, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD")
	branches, branchesErr := r.git(ctx, nil, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")
	if err := errors.Join(announcedErr, branchesErr); err != nil {
		return "", "", err
	}
	all := strings.Fields(branches)
	candidates := []string{announced, "refs/remotes/origin/main", "refs/remotes/origin/master", "refs/heads/main", "refs/heads/master"}
	if len(all) == 1 && strings.HasPrefix(all[0], "refs/heads/") {
		candidates = append(candidates, all[0]) // It has no remote, and no other branch.
	}
	for _, ref := range candidates {
		if slices.Contains(all, ref) {
			commit, err = r.commit(ctx, ref)
			return strings.TrimPrefix(strings.TrimPrefix(ref, "refs/heads/"), "refs/remotes/origin/"), commit, err
		}
	}
	return "", "", errors.New("this clone has no origin/HEAD, main or master: " + fetchMore)
}

// fork returns the commit at which HEAD left the default branch, or "" before the first commit.
// isOnDefault says that HEAD is itself part of that branch, so that its own commit may be the change.
func (r repository) fork(ctx context.Context) (commit string, isOnDefault bool, err error) {
	head, err := r.commit(ctx, "HEAD")
	if head == "" {
		return "", false, err
	}
	name, tip, err := r.defaultBranch(ctx)
	if err != nil {
		return "", false, err
	}
	commit, forkErr := r.git(ctx, nil, "merge-base", head, tip)
	branch, branchErr := r.git(ctx, nil, "branch", "--show-current")
	if err := errors.Join(forkErr, branchErr); err != nil {
		return "", false, err
	}
	if commit == "" {
		return "", false, fmt.Errorf("this clone does not show where HEAD left %s: %s", name, fetchMore)
	}
	return commit, commit == head && (branch == name || branch == ""), nil
}

// parent returns the commit before HEAD, or "" if HEAD is truly the first.
func (r repository) parent(ctx context.Context) (string, error) {
	commit, err := r.commit(ctx, "HEAD^")
	if commit != "" || err != nil {
		return commit, err
	}
	isShallow, err := r.git(ctx, nil, "rev-parse", "--is-shallow-repository")
	if isShallow == "true" {
		return "", errors.New("this clone is shallow, and lacks the commit before HEAD: " + fetchMore)
	}
	return "", err
}

// export writes a commit's files below root, with those of its submodules. It takes them all, since a kustomization may reach
// anywhere. It uses the file index in place of the checkout's own, and not git archive, which leaves out what is marked export-ignore.
// It returns the paths of the submodules that have changed since that commit, and whose files of then this clone lacks.
func (r repository) export(ctx context.Context, commit, root, index string) (lacking []string, err error) {
	environment := []string{"GIT_INDEX_FILE=" + index}
	if _, err := r.git(ctx, environment, "read-tree", "--no-sparse-checkout", commit); err != nil {
		return nil, err
	}
	_, writeErr := r.git(ctx, environment, "checkout-index", "--all", "--prefix="+root+"/")
	former, formerErr := r.submodules(ctx, commit)
	if err := errors.Join(writeErr, formerErr); err != nil || len(former) == 0 {
		return nil, err
	}
	current, err := r.submodules(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	for path, pinned := range former {
		submodule, found := repository(filepath.Join(string(r), path)), ""
		if repositoryOf(string(submodule)) == submodule {
			if found, err = submodule.commit(ctx, pinned); err != nil {
				return nil, err
			}
		}
		if found == "" {
			if current[path] != pinned {
				lacking = append(lacking, string(submodule))
			}
			continue
		}
		below, err := submodule.export(ctx, pinned, filepath.Join(root, path), index)
		if err != nil {
			return nil, err
		}
		lacking = append(lacking, below...)
	}
	return lacking, nil
}

// submodules returns the commit of each that a commit has, by its path.
func (r repository) submodules(ctx context.Context, commit string) (map[string]string, error) {
	entries, err := r.git(ctx, nil, "ls-tree", "-r", "-z", commit)
	pinned := map[string]string{}
	for entry := range strings.SplitSeq(entries, "\x00") {
		if rest, isSubmodule := strings.CutPrefix(entry, "160000 commit "); isSubmodule {
			id, path, _ := strings.Cut(rest, "\t")
			pinned[path] = id
		}
	}
	return pinned, err
}

// files returns the real paths of those that git tracks, or would on 'git add'.
func (r repository) files(ctx context.Context) (sets.Set[string], error) {
	tracked, trackedErr := r.git(ctx, nil, "ls-files", "-z", "--cached", "--recurse-submodules")
	added, addedErr := r.git(ctx, nil, "ls-files", "-z", "--others", "--exclude-standard")
	paths := sets.New[string]()
	for path := range strings.SplitSeq(tracked+added, "\x00") {
		paths.Insert(filepath.Join(string(r), path))
	}
	return paths, errors.Join(trackedErr, addedErr)
}
