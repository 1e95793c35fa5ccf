package builtin

import (
	"io"
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// protobuf is how the real server stores built-in kinds, and so what decides whether a write changes anything.
type protobuf interface {
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

// storedAs returns where a resource's objects are kept, and in which form. Two kinds are served in two versions each.
func (r *Resource) storedAs() (schema.GroupResource, runtime.Codec) {
	switch r.Type {
	case reflect.TypeFor[eventsv1.Event]():
		return corev1.Resource("events"), converting[corev1.Event](eventToCore, eventFromCore)
	case reflect.TypeFor[autoscalingv1.HorizontalPodAutoscaler]():
		return r.GroupResource(), converting[autoscalingv2.HorizontalPodAutoscaler](autoscalerToV2, autoscalerFromV2)
	}
	return r.GroupResource(), storageCodec{
		marshal: func(object runtime.Object) ([]byte, error) { return object.(protobuf).Marshal() },
		unmarshal: func(data []byte, into runtime.Object) error {
			err := into.(protobuf).Unmarshal(data)
			if set, isSet := into.(*appsv1.StatefulSet); isSet {
				defaultStatefulSet(set) // Protobuf keeps no kind, which the claim templates must have.
			}
			return err
		},
	}
}

func converting[Stored, Served any](to func(*Served) (*Stored, error), from func(*Stored, *Served) error) runtime.Codec {
	return storageCodec{
		marshal: func(object runtime.Object) ([]byte, error) {
			stored, err := to(any(object).(*Served))
			if err != nil {
				return nil, err
			}
			return any(stored).(protobuf).Marshal()
		},
		unmarshal: func(data []byte, into runtime.Object) error {
			stored := new(Stored)
			if err := any(stored).(protobuf).Unmarshal(data); err != nil {
				return err
			}
			return from(stored, any(into).(*Served))
		},
	}
}

type storageCodec struct {
	marshal   func(runtime.Object) ([]byte, error)
	unmarshal func([]byte, runtime.Object) error
}

func (storageCodec) Identifier() runtime.Identifier { return "memstore" }

func (c storageCodec) Encode(object runtime.Object, to io.Writer) error {
	data, err := c.marshal(object)
	if err == nil {
		_, err = to.Write(data)
	}
	return err
}

func (c storageCodec) Decode(
	data []byte,
	_ *schema.GroupVersionKind,
	into runtime.Object,
) (runtime.Object, *schema.GroupVersionKind, error) {
	reflect.ValueOf(into).Elem().SetZero()
	return into, nil, c.unmarshal(data, into)
}
