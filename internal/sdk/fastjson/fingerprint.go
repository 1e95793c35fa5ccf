package fastjson

import "hash/maphash"

var fingerprintSeed = maphash.MakeSeed()

// AreAlike says whether two texts are of the same Kubernetes object, whatever the order of their keys. It passes over the kind,
// the managedFields and an empty status. It says false of a text that it cannot read, and may of one that is spelt otherwise.
func AreAlike(a, b []byte) bool {
	var s scanner
	s.reset(a)
	ofA := s.fingerprint(0, false)
	isRead := s.finish()
	s.reset(b)
	return s.fingerprint(0, false) == ofA && s.finish() && isRead
}

func mix(a, b uint64) uint64 { return maphash.Comparable(fingerprintSeed, [2]uint64{a, b}) }

// fingerprint is 0 for an empty object.
func (s *scanner) fingerprint(depth int, isMetadata bool) (sum uint64) {
	switch b := s.peek(); {
	case depth > maxDepth:
		s.Fail()
	case b == '{':
		for more := s.Open('{', '}'); more; more = s.More('}') {
			key := s.Key()
			isStatus, ofKey := depth == 0 && string(key) == "status", maphash.Bytes(fingerprintSeed, key)
			if (depth == 0 && (string(key) == "kind" || string(key) == "apiVersion")) || (isMetadata && string(key) == "managedFields") {
				s.skip(0)
				continue
			}
			if ofValue := s.fingerprint(depth+1, depth == 0 && string(key) == "metadata"); ofValue != 0 || !isStatus {
				sum += mix(ofKey, ofValue)
			}
		}
	case b == '[':
		sum = 1
		for more := s.Open('[', ']'); more; more = s.More(']') {
			sum = mix(sum, s.fingerprint(depth+1, false))
		}
	default:
		sum = maphash.Bytes(fingerprintSeed, s.raw())
	}
	return sum
}
