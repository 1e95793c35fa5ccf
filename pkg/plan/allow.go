package plan

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ironpool-dev/ironpool/internal/fleet/input"
	"github.com/ironpool-dev/ironpool/internal/kinds"
)

// ErrNotAllowed is wrapped when a plan disrupts nodes or hosts, or cannot tell, and nobody has said that this is meant.
var ErrNotAllowed = errors.New("if that is meant, add")

// Refusal returns an error that names the flags which would let some entries through, or nil if they need none.
func Refusal(entries []Entry) error {
	var flags []string
	findings := sets.New[string]()
	for _, entry := range entries {
		if !entry.Stops() {
			continue
		}
		flags = append(flags, "--allow "+entry.Allow)
		if entry.Disrupts() {
			findings.Insert("disrupts nodes or hosts")
		}
		if entry.NotJudged {
			findings.Insert("has changes that are not judged")
		}
	}
	if len(flags) == 0 {
		return nil
	}
	return fmt.Errorf("the plan %s; %w %s", strings.Join(sets.List(findings), ", and "), ErrNotAllowed, strings.Join(flags, " "))
}

// CheckAllow fails on a name that Options.Allow does not take.
func CheckAllow(names []string) error {
	for _, name := range names {
		if parts := strings.Split(name, "/"); len(parts) < 2 || len(parts) > 3 || slices.Contains(parts, "") {
			return fmt.Errorf("--allow %q is not KIND/NAME or KIND/NAMESPACE/NAME, such as pool/general", name)
		}
	}
	return nil
}

// wordFor returns the one name that Options.Allow has for all the names of a kind.
func wordFor(kind string) string {
	if strings.EqualFold(kind, nodePoolKind.Kind) {
		kind = kinds.OpenshiftNodePool
	}
	if ours, hasWord := kinds.Called(kind); hasWord {
		return ours.Word()
	}
	return strings.ToLower(kind)
}

// allow gives each entry that needs one its name for Options.Allow, and marks those that are named there.
func allow(entries []Entry, options Options) {
	given, used := sets.New[string](), sets.New[string]()
	for _, name := range options.Allow {
		kind, rest, _ := strings.Cut(name, "/")
		given.Insert(wordFor(kind) + "/" + rest)
	}
	namespaces := map[string]sets.Set[string]{}
	for _, entry := range entries {
		short := wordFor(entry.Kind) + "/" + entry.Name
		namespaces[short] = sets.New(entry.Namespace).Union(namespaces[short])
	}
	for i := range entries {
		entry := &entries[i]
		if !entry.Stops() {
			continue
		}
		short, long := wordFor(entry.Kind)+"/"+entry.Name, path.Join(wordFor(entry.Kind), entry.Namespace, entry.Name)
		// The short name must not let through an object of another namespace as well.
		if entry.Allow = short; namespaces[short].Len() > 1 {
			entry.Allow = long
		}
		pools := entry.poolNames()
		entry.Allowed = given.HasAny(entry.Allow, long) || (len(pools) > 0 && given.HasAll(pools...))
		used.Insert(entry.Allow, long).Insert(pools...)
	}
	for _, name := range sets.List(given.Difference(used)) {
		input.Notice(options.Notice).Say("note: this plan has nothing for --allow %s to allow", name)
	}
}

// poolNames returns the names for Options.Allow of the pools that an entry disrupts, if it does nothing else.
func (e Entry) poolNames() (names []string) {
	for _, detail := range e.Details {
		if len(detail.Pools) == 0 || e.NotJudged {
			return nil
		}
		for _, pool := range detail.Pools {
			names = append(names, "pool/"+pool)
		}
	}
	return names
}
