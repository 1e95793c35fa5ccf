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

// export writes a commit's files below an empty folder, and returns their root. It takes them all, since a kustomization
// may reach anywhere. It uses an index of its own, and not git archive, which leaves out what is marked export-ignore.
func (r repository) export(ctx context.Context, commit, folder string) (root string, err error) {
	root, index := filepath.Join(folder, "tree"), []string{"GIT_INDEX_FILE=" + filepath.Join(folder, "index")}
	if _, err := r.git(ctx, index, "read-tree", "--no-sparse-checkout", commit); err != nil {
		return "", err
	}
	_, err = r.git(ctx, index, "checkout-index", "--all", "--prefix="+root+"/")
	return root, err
}
