package rules

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/util/cert"
	"k8s.io/utils/ptr"
)

func (c *checker) certificateRequest(request *certificatesv1.CertificateSigningRequestSpec) {
	if err := parseRequest(request.Request); err != nil {
		c.add(field.Invalid(spec.Child("request"), field.OmitValueType{}, err.Error()))
	}
	c.requireIf(request.SignerName == "", spec.Child("signerName"), "")
	c.text(request.SignerName, spec.Child("signerName"), signerName)
	c.refuseIf(ptr.Deref(request.ExpirationSeconds, 600) < 600, spec.Child("expirationSeconds"), request.ExpirationSeconds, "may not specify a duration less than 600 seconds (10 minutes)")
	c.requireIf(len(request.Usages) == 0, spec.Child("usages"), "")
	seen := sets.New[certificatesv1.KeyUsage]()
	for i, usage := range request.Usages {
		c.oneOf(string(usage), spec.Child("usages").Index(i), enums["certificates.KeyUsage"]...)
		once(c, seen, usage, spec.Child("usages").Index(i))
	}
}

var signerName = matching(`^([a-z0-9]([-a-z0-9]*[a-z0-9])?\.)+[a-z0-9]([-a-z0-9]*[a-z0-9])?/[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`,
	"must be a fully qualified domain and path of the form 'example.com/signer-name'")

func parseRequest(text []byte) error {
	block, _ := pem.Decode(text)
	if block == nil || block.Type != cert.CertificateRequestBlockType {
		return errors.New("PEM block type must be CERTIFICATE REQUEST")
	}
	parsed, err := x509.ParseCertificateRequest(block.Bytes)
	if err != nil {
		return err
	}
	return parsed.CheckSignature()
}

// certificateStatus lets only the subresource approval approve or deny, and nothing take a verdict back.
func (c *checker) certificateStatus(now, old *certificatesv1.CertificateSigningRequestStatus, isApproval bool) {
	at, types := status.Child("conditions"), sets.New[certificatesv1.RequestConditionType]()
	verdicts := sets.New(certificatesv1.CertificateApproved, certificatesv1.CertificateDenied)
	final := verdicts.Clone().Insert(certificatesv1.CertificateFailed)
	for i, condition := range now.Conditions {
		c.requireIf(condition.Type == "", at.Index(i).Child("type"), "")
		once(c, types, condition.Type, at.Index(i).Child("type"))
		c.oneOf(string(condition.Status), at.Index(i).Child("status"), "True", "False", "Unknown")
		c.refuseIf(final.Has(condition.Type) && condition.Status != corev1.ConditionTrue, at.Index(i).Child("status"), condition.Status, "must be True")
		isOld := slices.ContainsFunc(old.Conditions, func(other certificatesv1.CertificateSigningRequestCondition) bool { return same(other, condition) })
		c.forbidIf(!isApproval && verdicts.Has(condition.Type) && !isOld, at, fmt.Sprintf("updates may not add a condition of type %q, or modify one", condition.Type))
	}
	c.refuseIf(types.IsSuperset(verdicts), at, field.OmitValueType{}, "Approved and Denied conditions are mutually exclusive")
	for _, condition := range old.Conditions {
		c.forbidIf(final.Has(condition.Type) && !types.Has(condition.Type), at, fmt.Sprintf("updates may not remove a condition of type %q", condition.Type))
	}
	if bytes.Equal(now.Certificate, old.Certificate) {
		return
	}
	c.forbidIf(len(old.Certificate) > 0, status.Child("certificate"), "updates may not modify existing certificate content")
	if _, err := cert.ParseCertsPEM(now.Certificate); err != nil {
		c.add(field.Invalid(status.Child("certificate"), field.OmitValueType{}, err.Error()))
	}
}
