package yamldoc

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
)

// mistakes are common causes of a syntax error, which the parser's own message does not name.
var mistakes = []struct {
	mark *regexp.Regexp
	// anywhere is for a mark that the parser may trip over many lines away. The others are legal inside a text.
	anywhere bool
	cause    string
}{
	{
		regexp.MustCompile(`^[^#]*?(\{\{|[%$]\{)`),
		true,
		"this is an unrendered Helm or Terraform template: render it first, or leave the file out",
	},
	{regexp.MustCompile("^```"), true, "this is a Markdown code fence: remove it"},
	{regexp.MustCompile(`^ *\t`), false, "this line is indented with a tab: use spaces"},
	{regexp.MustCompile(`(^ *-?|:)\x{00A0}`), false, "this line has a no-break space, as text from a web page may: use a plain one"},
}

// explain puts a likely cause before a syntax error.
func explain(c *chunk, err error) error {
	if err == nil || c.isJSON {
		return err
	}
	placed, isPlaced := errors.AsType[*Error](err)
	for _, mistake := range mistakes {
		number := 0
		for line := range bytes.Lines(c.text) {
			number++
			near := isPlaced && (number == placed.Line || number == placed.Line-1)
			if (mistake.anywhere || near) && mistake.mark.Match(line) {
				return &Error{Line: number, Err: fmt.Errorf("%s (%w)", mistake.cause, err)}
			}
		}
	}
	return err
}
