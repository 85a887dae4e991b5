package keystore

import (
	"crypto/sha256"
	"fmt"

	"github.com/certlatch/certlatch/pkg/finding"
)

// A keystore dictates how much work it takes to open, so every kind of work has a limit.
const (
	// maxRounds bounds the key stretching of one keystore, wherever in it the rounds are asked for.
	// keytool asks for 30,000 in all, OpenSSL for 6,144 and NSS for 1,800,000.
	maxRounds = 3_000_000
	// maxSetRounds bounds that of all the keystores of one Opener.
	maxSetRounds = 2 * maxRounds
	// ordinaryRounds are always allowed, so that costly keystores cannot keep an ordinary one from opening.
	ordinaryRounds = 30_000

	// maxParts bounds the parts of a PKCS#12, of which common tools write one or two.
	maxParts = 64
	// JKS hashes the password once for every 20 bytes of a key.
	maxPasswordBytes     = 1024
	maxEncryptedKeyBytes = 16 << 10
)

// budget is the key stretching that one keystore may ask for.
type budget struct{ limit, spent int }

// spend must be called before the work, which cannot be interrupted.
func (b *budget) spend(rounds int) error {
	switch {
	case rounds < 1:
		return errDamaged
	case rounds <= b.limit-b.spent:
		b.spent += rounds
		return nil
	case b.limit < maxRounds && rounds <= maxRounds-b.spent:
		return fmt.Errorf("the set's stores together ask for more than %d rounds of key stretching", maxSetRounds)
	}
	return fmt.Errorf("it asks for more than %d rounds of key stretching", maxRounds)
}

// Opener opens the keystores of one set within a limit on their total work. A keystore counts once,
// however often it is opened. The zero value is ready for use.
type Opener struct {
	spent int
	// limits has what each keystore was allowed when it was first opened.
	limits map[[sha256.Size]byte]int
}

// Open reads a keystore, or says why Java would not or why it is too costly.
func (o *Opener) Open(s File, encoded []byte, password string) (Content, *finding.Finding) {
	id := digestOf(encoded, []byte(password))
	if limit, known := o.limits[id]; known {
		return s.open(encoded, password, &budget{limit: limit})
	}
	work := &budget{limit: min(max(maxSetRounds-o.spent, ordinaryRounds), maxRounds)}
	content, fault := s.open(encoded, password, work)
	if o.limits == nil {
		o.limits = map[[sha256.Size]byte]int{}
	}
	o.limits[id] = work.limit
	o.spent += work.spent
	return content, fault
}

func digestOf(parts ...[]byte) [sha256.Size]byte {
	var sums []byte
	for _, part := range parts {
		sum := sha256.Sum256(part)
		sums = append(sums, sum[:]...)
	}
	return sha256.Sum256(sums)
}
