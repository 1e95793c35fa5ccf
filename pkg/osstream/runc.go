package osstream

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/vincent-petithory/dataurl"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/ironpool-dev/ironpool/internal/sdk/yamldoc"
)

const (
	crioDropIns    = "/etc/crio/crio.conf.d/"
	maxDropInBytes = 1 << 20
)

// UsesRunc says whether config, which is YAML or JSON documents, makes runc the default runtime:
// in a ContainerRuntimeConfig, or in a MachineConfig's file under /etc/crio/crio.conf.d/.
// Text that does not parse is an error. A file that would have to be downloaded is not read.
func UsesRunc(config string) (bool, error) {
	documents, err := parseConfig(config)
	if err != nil {
		return false, err
	}
	runc := false
	for _, document := range documents {
		if document.Object.GetAPIVersion() != "machineconfiguration.openshift.io/v1" {
			continue
		}
		uses := false
		switch document.Object.GetKind() {
		case "ContainerRuntimeConfig":
			uses, err = runtimeConfigUsesRunc(document)
		case "MachineConfig":
			uses, err = machineConfigUsesRunc(document)
		}
		if err != nil {
			return false, fmt.Errorf("parse config: %w", err)
		}
		runc = runc || uses
	}
	return runc, nil
}

func runtimeConfigUsesRunc(document yamldoc.Document) (bool, error) {
	name, _, err := unstructured.NestedString(document.Object.Object, "spec", "containerRuntimeConfig", "defaultRuntime")
	if err != nil {
		return false, fmt.Errorf("line %d: %w", document.Line("spec.containerRuntimeConfig.defaultRuntime"), err)
	}
	return name == "runc", nil
}

// machineConfig has the files of a MachineConfig's Ignition config.
type machineConfig struct {
	Spec struct {
		Config struct {
			Storage struct {
				Files []struct {
					Path     string       `json:"path"`
					Contents fileContents `json:"contents"`
					// Append is a list of more contents from Ignition 3 on, and a bool before.
					Append runtime.RawExtension `json:"append"`
				} `json:"files"`
			} `json:"storage"`
		} `json:"config"`
	} `json:"spec"`
}

type fileContents struct {
	Source      string `json:"source"`
	Compression string `json:"compression"`
}

func machineConfigUsesRunc(document yamldoc.Document) (runc bool, err error) {
	var config machineConfig
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(document.Object.Object, &config); err != nil {
		return false, fmt.Errorf("line %d: %w", document.Line("spec.config"), err)
	}
	for i, file := range config.Spec.Config.Storage.Files {
		if !strings.HasPrefix(path.Clean(file.Path), crioDropIns) {
			continue
		}
		uses, err := dropInUsesRunc(file.Contents, file.Append.Raw)
		if err != nil {
			return false, fmt.Errorf("line %d: %s: %w", document.Line(fmt.Sprintf("spec.config.storage.files[%d]", i)), file.Path, err)
		}
		runc = runc || uses
	}
	return runc, nil
}

func dropInUsesRunc(contents fileContents, appended []byte) (bool, error) {
	var more []fileContents
	if bytes.HasPrefix(appended, []byte("[")) {
		if err := json.Unmarshal(appended, &more); err != nil {
			return false, err
		}
	}
	var text []byte
	for _, part := range append([]fileContents{contents}, more...) {
		read, err := part.read()
		if err != nil {
			return false, err
		}
		if text = append(text, read...); len(text) > maxDropInBytes {
			return false, errors.New("it is over 1 MiB")
		}
	}
	type runtimeTable struct {
		DefaultRuntime string `toml:"default_runtime"`
	}
	var dropIn struct {
		runtimeTable // without its table's heading, the intent is still clear
		CRIO         struct {
			Runtime runtimeTable `toml:"runtime"`
		} `toml:"crio"`
	}
	err := toml.Unmarshal(text, &dropIn)
	return dropIn.CRIO.Runtime.DefaultRuntime == "runc" || dropIn.DefaultRuntime == "runc", err
}

func (c fileContents) read() ([]byte, error) {
	if !strings.HasPrefix(c.Source, "data:") {
		return nil, nil
	}
	url, err := dataurl.DecodeString(c.Source)
	if err != nil {
		return nil, fmt.Errorf("its source is not a data URL: %w", err)
	}
	if c.Compression != "gzip" {
		return url.Data, nil
	}
	reader, err := gzip.NewReader(bytes.NewReader(url.Data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(reader, maxDropInBytes+1))
}
