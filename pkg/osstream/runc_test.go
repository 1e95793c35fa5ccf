package osstream_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ironpool-dev/ironpool/pkg/osstream"
)

func TestRuncInACRIODropIn(t *testing.T) {
	const dropIn, runc = "/etc/crio/crio.conf.d/99-runtime", "[crio.runtime]\ndefault_runtime = \"runc\"\n"
	escaped := func(text string) string { return fmt.Sprintf(`{source: "data:,%s"}`, url.PathEscape(text)) }
	zipped := func(text string) string {
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		_, err := writer.Write([]byte(text))
		require.NoError(t, err)
		require.NoError(t, writer.Close())
		return fmt.Sprintf(`{compression: gzip, source: "data:;base64,%s"}`, base64.StdEncoding.EncodeToString(packed.Bytes()))
	}
	for name, c := range map[string]struct {
		path, file string
		want       bool
		fault      string
	}{
		"escaped":            {path: dropIn, file: "contents: " + escaped(runc), want: true},
		"base64":             {path: dropIn, file: `contents: {source: "data:text/plain;charset=utf-8;base64,` + base64.StdEncoding.EncodeToString([]byte(runc)) + `"}`, want: true},
		"gzip":               {path: dropIn, file: "contents: " + zipped(runc), want: true},
		"appended":           {path: dropIn, file: "append: [" + escaped(runc) + "]", want: true},
		"Ignition 2":         {path: dropIn, file: "append: false, contents: " + escaped(runc), want: true},
		"other spelling":     {path: dropIn, file: "contents: " + escaped("crio.runtime.default_runtime='runc'\r\n"), want: true},
		"no heading":         {path: dropIn, file: "contents: " + escaped(`default_runtime = "runc"`), want: true},
		"crun":               {path: dropIn, file: "contents: " + escaped(strings.ReplaceAll(runc, "runc", "crun"))},
		"commented out":      {path: dropIn, file: "contents: " + escaped("[crio.runtime]\n# default_runtime = \"runc\"\n")},
		"only defined":       {path: dropIn, file: "contents: " + escaped("[crio.runtime.runtimes.runc]\nruntime_path = \"/bin/runc\"\n")},
		"another folder":     {path: "/etc/crio/notes", file: "contents: " + escaped(runc)},
		"remote":             {path: dropIn, file: `contents: {source: "https://example.com/runtime"}`},
		"not TOML":           {path: dropIn, file: "contents: " + escaped("[crio"), fault: "line 3: " + dropIn},
		"not base64":         {path: dropIn, file: `contents: {source: "data:;base64,!"}`, fault: "not a data URL"},
		"huge when unzipped": {path: dropIn, file: "contents: " + zipped(strings.Repeat("\n", 2<<20)), fault: "over 1 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := osstream.UsesRunc(fmt.Sprintf(
				"apiVersion: machineconfiguration.openshift.io/v1\nkind: MachineConfig\nspec: {config: {storage: {files: [{path: %s, %s}]}}}",
				c.path,
				c.file,
			))
			if c.fault != "" {
				require.ErrorContains(t, err, c.fault)
				return
			}
			require.NoError(t, err)
			require.Equal(t, c.want, got)
		})
	}
}
