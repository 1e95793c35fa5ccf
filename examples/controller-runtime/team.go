package main

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var groupVersion = schema.GroupVersion{Group: "example.com", Version: "v1"}

// Team is this operator's own kind, as crd.yaml defines it.
type Team struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              TeamSpec `json:"spec"`
}

// TeamSpec says how big the team's pool may grow, and which kind of host its database gets.
type TeamSpec struct {
	CPUs     int64  `json:"cpus"`
	HostType string `json:"hostType"`
}

// TeamList is a list of Teams.
type TeamList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []Team `json:"items"`
}

// DeepCopyObject implements runtime.Object. A larger operator has controller-gen write it.
func (t *Team) DeepCopyObject() runtime.Object { return &Team{t.TypeMeta, *t.DeepCopy(), t.Spec} }

// DeepCopyObject implements runtime.Object.
func (l *TeamList) DeepCopyObject() runtime.Object {
	copied := &TeamList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy()}
	for _, team := range l.Items {
		copied.Items = append(copied.Items, *team.DeepCopyObject().(*Team))
	}
	return copied
}
