// Package simulate stands in for the systems around a cluster: machines, their kubelets, the cloud
// and OSAC's operator. Karpenter's controllers are the real ones. Each stand-in follows the other
// project's source, and knows only what the real thing would.
//
// One of Karpenter's writes is slowed, to avoid a race in its static pools. Its provider is Karpenter's kwok, extended to serve
// EC2NodeClass and to drift a node as the AWS provider does. A machine of an EC2NodeClass boots the OS that its image and
// Ignition stub imply. For a KWOKNodeClass the test says what boots.
package simulate
