package decision

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/pkg/osstream"
)

// Where OpenShift publishes what new machines boot from.
const (
	// BootImagesName is a ConfigMap. It is looked for in the controller's namespace, and then in BootImagesNamespace.
	BootImagesName      = "coreos-bootimages"
	BootImagesNamespace = "openshift-machine-config-operator"
	// UserDataNamespace has a Secret for each MachineConfigPool, with its Ignition stub.
	UserDataNamespace = "openshift-machine-api"
	userDataKey       = "userData"
)

// bootSource is what a machine of one stream starts from.
type bootSource struct {
	images []string
	// imagesRelease changes with every upgrade, even one that brings no new image.
	imagesRelease string
	userData      string
	// ownImages says that the images are from the controller's namespace.
	ownImages bool
}

func (s situation) bootSource(base *unstructured.Unstructured, stream, configPool string) (bootSource, error) {
	region, regionErr := s.Inputs.Region()
	if region == "" && regionErr == nil {
		return bootSource{}, invalid(errors.New("a derived class needs the AMIs of a region: start the controller with --region"))
	}

	// A machine moves to its MachineConfigPool's image on first boot, whatever its AMI.
	served, err := s.streamOf(configPool)
	if err != nil {
		return bootSource{}, err
	}
	if served != stream {
		return bootSource{}, invalid(fmt.Errorf("MachineConfigPool %q is on %s, so its machines would not run %s", configPool, served, stream))
	}
	if regionErr != nil {
		return bootSource{}, regionErr
	}

	stubName := configPool + "-user-data-managed"
	stub, err := s.Inputs.UserData(stubName)
	if err != nil {
		return bootSource{}, err
	}
	if stub == nil || len(stub.Data[userDataKey]) == 0 {
		return bootSource{}, invalid(fmt.Errorf("there is no Secret %s/%s with the key %s", UserDataNamespace, stubName, userDataKey))
	}

	configMap, err := s.bootImages(base)
	if err != nil {
		return bootSource{}, err
	}
	amd64, arm64, err := AWSImages(configMap, stream, region)
	return bootSource{
		images:        slices.DeleteFunc([]string{amd64, arm64}, func(image string) bool { return image == "" }),
		imagesRelease: configMap.Data["releaseVersion"],
		ownImages:     configMap.Namespace != BootImagesNamespace,
		userData:      string(stub.Data[userDataKey]),
	}, err
}

// bootImages prefers the copy in the controller's namespace. The cluster's has other images, so a pool that has
// used ours does not fall back to it unasked: a slip would replace its nodes, and then replace them again.
func (s situation) bootImages(base *unstructured.Unstructured) (*corev1.ConfigMap, error) {
	const annotation, ofCluster = karpenterv1beta1.AnnotationBootImages, "cluster"
	chosen := base.GetAnnotations()[annotation]
	if chosen != "" && chosen != ofCluster {
		return nil, invalid(fmt.Errorf("EC2NodeClass %q: the annotation %s is %q, and can only be %q", base.GetName(), annotation, chosen, ofCluster))
	}
	if chosen == "" {
		if own, err := s.Inputs.ConfigMap(s.Namespace, BootImagesName); own != nil || err != nil {
			return own, err
		}
		if s.record.OwnBootImages {
			return nil, invalid(fmt.Errorf("ConfigMap %s/%s is gone, so the NodePool keeps its images. Put it back, "+
				"or annotate EC2NodeClass %q %s: %s to replace the nodes with the cluster's images", s.Namespace, BootImagesName, base.GetName(), annotation, ofCluster))
		}
	}
	configMap, err := s.Inputs.ConfigMap(BootImagesNamespace, BootImagesName)
	if configMap == nil && err == nil {
		return nil, invalid(fmt.Errorf("there is no ConfigMap %s in %s or %s", BootImagesName, s.Namespace, BootImagesNamespace))
	}
	return configMap, err
}

// AWSImages leaves out an architecture that has no image, but not both.
func AWSImages(configMap *corev1.ConfigMap, stream, region string) (amd64, arm64 string, err error) {
	images, err := osstream.ParseBootImages(configMap.Data)
	if err == nil {
		var amd64Err, arm64Err error
		amd64, amd64Err = images.AWS(stream, "amd64", region)
		arm64, arm64Err = images.AWS(stream, "arm64", region)
		if amd64Err != nil && arm64Err != nil {
			err = errors.Join(amd64Err, arm64Err)
		}
	}
	if err != nil {
		return "", "", invalid(fmt.Errorf("ConfigMap %s/%s: %w", configMap.Namespace, configMap.Name, err))
	}
	return amd64, arm64, nil
}

// streamOf returns a MachineConfigPool's stream: its own, else for a custom pool the workers', else the cluster's default.
func (s situation) streamOf(configPool string) (string, error) {
	lineage := []string{configPool}
	if !slices.Contains([]string{"worker", "master", "arbiter"}, configPool) {
		lineage = append(lineage, "worker")
	}
	for _, poolName := range lineage {
		found, err := s.Inputs.MachineConfigPool(poolName)
		if err != nil {
			return "", err
		}
		if found == nil && poolName == configPool {
			return "", invalid(fmt.Errorf("there is no MachineConfigPool %q", configPool))
		}
		if found == nil {
			continue
		}
		if stream, _, err := unstructured.NestedString(found.Object, "spec", "osImageStream", "name"); err != nil || stream != "" {
			return stream, err
		}
	}
	singleton, err := s.Inputs.Streams()
	if defaultStream, _ := Offered(singleton); err != nil || defaultStream != "" {
		return defaultStream, err
	}
	// A release that has only one stream has no OSImageStream either.
	only, err := osstream.Resolve(osstream.Request{Release: s.Release.Version})
	if err != nil || only == osstream.RHEL10 {
		return "", invalid(errors.Join(fmt.Errorf("MachineConfigPool %q names no stream, and no OSImageStream gives a default", configPool), err))
	}
	return only, nil
}
