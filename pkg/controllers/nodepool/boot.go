package nodepool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	corev1informers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/tools/cache"

	machineconfigurationv1 "github.com/ironpool-dev/ironpool/api/machineconfiguration/v1"
	"github.com/ironpool-dev/ironpool/internal/controller"
	"github.com/ironpool-dev/ironpool/internal/rendering"
	"github.com/ironpool-dev/ironpool/pkg/osstream"
)

const (
	bootImagesName      = rendering.BootImagesName
	bootImagesNamespace = rendering.BootImagesNamespace
	stubNamespace       = "openshift-machine-api"
	stubKey             = "userData"
)

// boot is what a machine of one stream starts from.
type boot struct {
	images []string
	// imagesRelease changes with every upgrade, even one that brings no new image.
	imagesRelease string
	userData      string
}

// bootSources reads what OpenShift publishes for new machines.
type bootSources struct {
	inputs      *inputs
	region      string
	configPools *byName[*unstructured.Unstructured]
	images      *byName[*corev1.ConfigMap]
	stubs       *byName[*corev1.Secret]
}

func newBootSources(ctx context.Context, running *sync.WaitGroup, r *reconciler, region string) *bootSources {
	configPools := machineconfigurationv1.SchemeGroupVersion.WithResource("machineconfigpools")
	return &bootSources{
		inputs: r.inputs,
		region: region,
		configPools: newByName(ctx,
			running,
			r,
			configPools,
			"",
			func(only func(*metav1.ListOptions)) cache.TypedSharedIndexInformer[*unstructured.Unstructured] {
				return controller.NewDynamicInformer(r.dynamic, configPools, "", only)
			},
		),
		images: newByName(ctx, running, r, corev1.SchemeGroupVersion.WithResource("configmaps"), bootImagesNamespace,
			func(only func(*metav1.ListOptions)) cache.TypedSharedIndexInformer[*corev1.ConfigMap] {
				return corev1informers.NewTypedFilteredConfigMapInformer(r.Kube, bootImagesNamespace, 0, nil, only)
			}),
		stubs: newByName(ctx, running, r, corev1.SchemeGroupVersion.WithResource("secrets"), stubNamespace,
			func(only func(*metav1.ListOptions)) cache.TypedSharedIndexInformer[*corev1.Secret] {
				return corev1informers.NewTypedFilteredSecretInformer(r.Kube, stubNamespace, 0, nil, only)
			}),
	}
}

func (b *bootSources) read(stream, configPool, release string) (boot, error) {
	if b.region == "" {
		return boot{}, invalid(errors.New("a derived class needs the AMIs of a region: start the controller with --region"))
	}
	// A machine moves to its MachineConfigPool's image on first boot, whatever its AMI.
	served, err := b.streamOf(configPool, release)
	if err != nil {
		return boot{}, err
	}
	if served != stream {
		return boot{}, invalid(fmt.Errorf("MachineConfigPool %q is on %s, so its machines would not run %s", configPool, served, stream))
	}
	stubName := configPool + "-user-data-managed"
	stub, err := b.stubs.get(stubName)
	if err != nil {
		return boot{}, err
	}
	if stub == nil || len(stub.Data[stubKey]) == 0 {
		return boot{}, invalid(fmt.Errorf("there is no Secret %s/%s with the key %s", stubNamespace, stubName, stubKey))
	}
	configMap, err := b.bootImages()
	if err != nil {
		return boot{}, err
	}
	amd64, arm64, err := awsImages(configMap, stream, b.region)
	images := slices.DeleteFunc([]string{amd64, arm64}, func(image string) bool { return image == "" })
	return boot{images: images, imagesRelease: configMap.Data["releaseVersion"], userData: string(stub.Data[stubKey])}, err
}

func (b *bootSources) bootImages() (*corev1.ConfigMap, error) {
	configMap, err := b.inputs.configMaps.get(b.inputs.namespace, bootImagesName)
	if err == nil && configMap == nil {
		configMap, err = b.images.get(bootImagesName)
	}
	if err == nil && configMap == nil {
		err = invalid(fmt.Errorf("there is no ConfigMap %s in %s or %s", bootImagesName, b.inputs.namespace, bootImagesNamespace))
	}
	return configMap, err
}

// awsImages leaves out an architecture that has no image, but not both.
func awsImages(configMap *corev1.ConfigMap, stream, region string) (amd64, arm64 string, err error) {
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
func (b *bootSources) streamOf(configPool, release string) (string, error) {
	lineage := []string{configPool}
	if !slices.Contains([]string{"worker", "master", "arbiter"}, configPool) {
		lineage = append(lineage, "worker")
	}
	for _, poolName := range lineage {
		found, err := b.configPools.get(poolName)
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
	singleton, err := b.inputs.streams.get("", machineconfigurationv1.SingletonName)
	if defaultStream, _ := rendering.Offered(singleton); err != nil || defaultStream != "" {
		return defaultStream, err
	}
	// A release that has only one stream has no OSImageStream either.
	only, err := osstream.Resolve(osstream.Request{Release: release})
	if err != nil || only == osstream.RHEL10 {
		return "", invalid(errors.Join(fmt.Errorf("MachineConfigPool %q names no stream, and no OSImageStream gives a default", configPool), err))
	}
	return only, nil
}
