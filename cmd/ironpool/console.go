package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// console is the only way to the terminal, so that no text from a file or a cluster can control it.
type console struct {
	stdout, stderr io.Writer
	// columns is the terminal's width, or 0 if standard error is no terminal.
	columns int

	mu       sync.Mutex
	live     bool // a progress line is on show
	writeErr error
}

func newConsole(stdout io.Writer, stderr *os.File) *console {
	c := &console{stdout: stdout, stderr: stderr}
	if columns, _, err := term.GetSize(int(stderr.Fd())); err == nil && os.Getenv("TERM") != "dumb" {
		c.columns = columns
	}
	return c
}

// escape spells out control characters, newlines and direction overrides among them, as JSON and YAML would.
func escape(text, keep string) string {
	var out strings.Builder
	for _, r := range text {
		if (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) && !strings.ContainsRune(keep, r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func (c *console) write(to io.Writer, text string, live bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.live {
		fmt.Fprint(c.stderr, "\r\x1b[K")
	}
	c.live = live
	if _, err := io.WriteString(to, text); err != nil && c.writeErr == nil {
		c.writeErr = failure{fmt.Errorf("write the output: %w", err)}
	}
}

// finish clears the progress line, and reports output that was lost.
func (c *console) finish() error {
	c.write(io.Discard, "", false)
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.writeErr
}

func (c *console) result(format string, args ...any) {
	c.write(c.stdout, escape(fmt.Sprintf(format, args...), "")+"\n", false)
}

func (c *console) notice(format string, args ...any) {
	c.write(c.stderr, escape(fmt.Sprintf(format, args...), "")+"\n", false)
}

// say is notice for a text that is formatted already.
func (c *console) say(text string) { c.notice("%s", text) }

// progress rewrites one line on a terminal, and is a notice anywhere else.
func (c *console) progress(format string, args ...any) {
	if c.columns == 0 {
		c.notice(format, args...)
		return
	}
	line := []rune(escape(fmt.Sprintf(format, args...), ""))
	c.write(c.stderr, string(line[:min(len(line), c.columns-1)]), true)
}

// sayProgress is progress for a text that is formatted already.
func (c *console) sayProgress(text string) { c.progress("%s", text) }

// HandleWarningHeader shows the server's warnings.
func (c *console) HandleWarningHeader(_ int, _, text string) { c.notice("warning: %s", text) }

// format is the value of -o: json, yaml, or empty for text.
type format string

func addFormat(command *cobra.Command, standard format) *format {
	command.Flags().VarP(&standard, "output", "o", "print the result as json or yaml")
	return &standard
}

func (f *format) String() string { return string(*f) }
func (f *format) Type() string   { return "format" }

func (f *format) Set(value string) error {
	if value != "json" && value != "yaml" {
		return errors.New("use json or yaml")
	}
	*f = format(value)
	return nil
}

func (c *console) print(f format, value any) error {
	text, err := json.MarshalIndent(value, "", "  ")
	// Inside JSON's strings the escapes keep their meaning, and the YAML library wants them too.
	text = []byte(escape(string(text), "\n") + "\n")
	if err == nil && f == "yaml" {
		text, err = toYAML(text)
	}
	if err != nil {
		return fmt.Errorf("encode the result: %w", err)
	}
	c.write(c.stdout, string(text), false)
	return nil
}

// printObjects prints what -f can read back: YAML documents, or in JSON one object or a List.
func (c *console) printObjects(f format, objects []*unstructured.Unstructured) error {
	if f == "json" && len(objects) != 1 {
		return c.print(f, map[string]any{"apiVersion": "v1", "kind": "List", "items": objects})
	}
	for i, object := range objects {
		if i > 0 {
			c.write(c.stdout, "---\n", false)
		}
		if err := c.print(f, object); err != nil {
			return err
		}
	}
	return nil
}
