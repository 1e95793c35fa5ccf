package osstream_test

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/osstream"
)

// A config is parsed by the reader of manifests. If that reader came to take one of these texts in another way, an
// upgrade would replace the nodes of every pool that has such a config. So add rows, and never change one.
func TestTheHashOfOddlyWrittenConfigsIsPinned(t *testing.T) {
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) string {
		return testenv.Must(unicode.UTF16(order, mark).NewEncoder().String("kind: A\r\nname: é\r\n"))(t)
	}
	const a, b, named = `{"kind":"A"}`, `{"kind":"B"}`, `{"kind":"A","name":"é"}`
	for _, c := range []struct {
		name, text string
		documents  []string
	}{
		{"CRLF", "kind: A\r\ntext: |\r\n  x\r\n  y\r\n---\r\nkind: B\r\n", []string{`{"kind":"A","text":"x\ny\n"}`, b}},
		{"CR alone", "kind: A\rtext: |\r  x\r---\rkind: B\r", []string{`{"kind":"A","text":"x\n"}`, b}},
		{"a byte order mark on each joined file", "\uFEFFkind: A\n\uFEFF---\n\uFEFFkind: B\n", []string{a, b}},
		{"UTF-16LE", utf16(unicode.LittleEndian, unicode.UseBOM), []string{named}},
		{"UTF-16BE", utf16(unicode.BigEndian, unicode.UseBOM), []string{named}},
		{"UTF-16LE with no mark", utf16(unicode.LittleEndian, unicode.IgnoreBOM), []string{named}},
		{"UTF-16BE with no mark", utf16(unicode.BigEndian, unicode.IgnoreBOM), []string{named}},
		{"directives and end markers", "%YAML 1.2\n---\nkind: A\n...\n--- # next\nkind: B\n...\n", []string{a, b}},
		{"content after the marker", "--- {kind: A}\n--- {kind: B}", []string{a, b}},
		{"JSON with no marker between", `{"kind":"B"}{"kind":"A"}`, []string{a, b}},
		{"JSON's own escapes", `{"kind":"A","text":"\/\ud83d\ude00&"}`, []string{`{"kind":"A","text":"/😀\u0026"}`}},
		{"JSON's numbers", `{"n":[1.0,1e3,9007199254740993,-0,0.10]}`, []string{`{"n":[1,1000,9007199254740993,0,0.1]}`}},
		{"YAML's numbers", "v: [0x1F, 0o17, 017, 1_000, 1e3, .5, +1, 1:30, 08]", []string{`{"v":[31,15,15,1000,1000,0.5,1,"1:30",8]}`}},
		{"YAML's words", "v: [on, Off, y, N, ~, null, '', \"yes\"]", []string{`{"v":[true,false,true,false,null,null,"","yes"]}`}},
		{"keys that are no text", "1: a\nyes: b\n1.5: c\n", []string{`{"1":"a","1.5":"c","true":"b"}`}},
		{"tags and times", "a: !!str 1\nb: !!binary aGk=\nc: 2026-01-02T03:04:05Z\n", []string{`{"a":"1","b":"hi","c":"2026-01-02T03:04:05Z"}`}},
		{"anchors and merges", "a: &x {p: 1, q: 2}\nb: {<<: *x, q: 3}\n", []string{`{"a":{"p":1,"q":2},"b":{"p":1,"q":3}}`}},
		{"block scalars", "a: >-\n  x\n  y\nb: |+\n  x\n\nc: |\n  x", []string{`{"a":"x y","b":"x\n\n","c":"x"}`}},
		{"a marker inside a block", "a: |\n  ---\n  x\n", []string{`{"a":"---\nx\n"}`}},
		{"a List", "{apiVersion: v1, kind: List, items: [{kind: B}, {kind: A}]}", []string{a, b}},
		{"a typed list", "{apiVersion: g/v1, kind: AList, items: [{x: 1}]}", []string{`{"apiVersion":"g/v1","kind":"A","x":1}`}},
		{"a kind that only ends in List", "{kind: AllowList}", []string{`{"kind":"AllowList"}`}},
		{
			"what a manifest would lose", "{kind: A, metadata: {uid: u, creationTimestamp: null}, spec: {x: null}, status: {}}",
			[]string{`{"kind":"A","metadata":{"creationTimestamp":null,"uid":"u"},"spec":{"x":null},"status":{}}`},
		},
		{"nothing", "# only a comment\n---\nnull\n", nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			sum := sha256.Sum256(testenv.Must(json.Marshal(append([]string{"5.0.1", "rhel-9"}, c.documents...)))(t))
			require.Equal(t, hex.EncodeToString(sum[:8]), testenv.Must(osstream.ConfigHash("5.0.1", "rhel-9", c.text))(t))
		})
	}
}
