package generate_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	kjson "sigs.k8s.io/json"

	"github.com/ironpool-dev/ironpool/internal/sdk/fastjson"
	"github.com/ironpool-dev/ironpool/internal/testing/oddjson"
	"github.com/ironpool-dev/ironpool/internal/testing/oddjson/odd"
)

func TestEveryJSONTypeDecodesAsStock(t *testing.T) {
	for field, value := range map[string]struct{ right, wrong string }{
		"name":      {`"a"`, `1`},
		"int":       {`-7`, `1.5`},
		"int8":      {`127`, `128`},
		"uint16":    {`65535`, `-1`},
		"float":     {`-1.5e3`, `"1"`},
		"number":    {`1e400`, `true`},
		"bytes":     {`"AAEC"`, `"!"`},
		"array":     {`["a"]`, `[1]`},
		"any":       {`{"a":[1,2.5,null]}`, `{"a"}`},
		"pointer":   {`false`, `0`},
		"nested":    {`[[1,null],[]]`, `[1]`},
		"byNumber":  {`{"1":"a"}`, `{"a":"a"}`},
		"byText":    {`{"127.0.0.1":true}`, `{"a":true}`},
		"ofLists":   {`{"a":[{"name":"b"}]}`, `{"a":{}}`},
		"text":      {`"::1"`, `"a"`},
		"either":    {`"10%"`, `[]`},
		"duration":  {`"90s"`, `"soon"`},
		"raw":       {`{"a": 1}`, `{]`},
		"recursive": {`{"recursive":{"int":1}}`, `{"int":""}`},
		"quoted":    {`{"count":"3"}`, `{"count":3}`},
		"untagged":  {`{"name":"a","Count":3}`, `{"Count":""}`},
		"shadowing": {`{"name":3}`, `{"name":"a"}`},
		"anonymous": {`{"name":"a"}`, `[]`},
	} {
		t.Run(field, func(t *testing.T) {
			object := func(value string) []byte { return []byte(`{"-":"x","Ignored":"x","` + field + `":` + value + `}`) }
			for _, text := range [][]byte{object(value.right), object("null")} {
				var fast, stock oddjson.All
				require.NoError(t, kjson.UnmarshalCaseSensitivePreserveInts(text, &stock))
				require.True(t, fastjson.NewDecoder(odd.Decode).Decode(text, &fast), "declined %s", text)
				require.Equal(t, stock, fast)
			}
			require.Error(t, kjson.UnmarshalCaseSensitivePreserveInts(object(value.wrong), &oddjson.All{}))
			require.False(t, fastjson.NewDecoder(odd.Decode).Decode(object(value.wrong), &oddjson.All{}))
		})
	}
}
