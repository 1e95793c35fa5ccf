package yamldoc

import (
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// lines finds the line of a field. A tree is several times its object's size, so only the last one
// is kept, and another is parsed again when an error needs it.
type lines struct {
	mu    sync.Mutex
	chunk *chunk
	tree  *yaml.Node
	// keys has, for each mapping searched so far, where each key is in its Content.
	keys map[*yaml.Node]map[string]int
}

func (l *lines) remember(c *chunk, tree *yaml.Node) {
	l.chunk, l.tree, l.keys = c, tree, map[*yaml.Node]map[string]int{}
}

// find follows a path such as spec.taints[0].key or labels[a.b/c] as far as it leads, and returns the line of the last key.
func (l *lines) find(c *chunk, path string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.chunk != c {
		tree, err := parse(*c)
		if err != nil {
			return c.line // it has parsed once, so it does again
		}
		l.remember(c, tree)
	}
	line := l.tree.Line
	for node := l.tree; ; {
		key, value, rest := l.step(resolve(node), strings.TrimPrefix(path, "."))
		if key == nil {
			return c.line - 1 + line
		}
		line, node, path = key.Line, value, rest
	}
}

// step takes the longest name at the start of path that node has, since keys may hold dots.
func (l *lines) step(node *yaml.Node, path string) (key, value *yaml.Node, rest string) {
	for end := len(path); end > 0; end = strings.LastIndexAny(path[:end], ".[") {
		name := path[:end]
		if inner, bracketed := strings.CutPrefix(name, "["); bracketed {
			name = strings.TrimSuffix(inner, "]")
		}
		if node.Kind == yaml.MappingNode {
			if i, found := l.keysOf(node)[name]; found {
				return node.Content[i], node.Content[i+1], path[end:]
			}
		} else if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(node.Content) {
			return node.Content[i], node.Content[i], path[end:]
		}
	}
	return nil, nil, ""
}

func (l *lines) keysOf(mapping *yaml.Node) map[string]int {
	if l.keys[mapping] == nil {
		l.keys[mapping] = map[string]int{}
		for i := len(mapping.Content) - 2; i >= 0; i -= 2 {
			l.keys[mapping][resolve(mapping.Content[i]).Value] = i
		}
	}
	return l.keys[mapping]
}
