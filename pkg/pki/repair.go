package pki

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/x509"
	"encoding/pem"
	"maps"
	"slices"

	"go.step.sm/crypto/keyutil"
)

// Repair corrects what is only a matter of encoding or arrangement in tls.crt, tls.key and ca.crt
// or, where there is no tls.crt, in ca.crt and ca.key. It returns a new map, and a phrase for each
// repair. A value that its consumer accepts keeps its bytes, and so does one that is beyond repair:
// Parse and Check say what is left.
//
// The only certificate that it ever adds to ca.crt is a root from tls.crt that stands above a CA
// which ca.crt already has.
func Repair(data map[string][]byte, want Requirement) (repaired map[string][]byte, repairs []string) {
	chain, key, trust := openFile(data, CertificateKey, want), openFile(data, PrivateKeyKey, want), openFile(data, TrustKey, want)
	files := []*file{chain, key, trust}
	if len(data[CertificateKey])+len(data[PrivateKeyKey]) == 0 {
		signer := openFile(data, SignerKey, want)
		files = append(files, signer)
		arrangeSigner(trust, signer)
	} else {
		arrangePair(chain, key, want)
		trust.dropKeys()
		if !want.PartialChain {
			completeTrust(chain, trust)
		}
	}

	repaired = maps.Clone(data)
	for _, f := range files {
		if len(f.repairs) > 0 {
			repaired[f.name] = f.encode()
		}
		for _, repair := range f.repairs {
			repairs = append(repairs, f.name+": "+repair)
		}
	}
	return repaired, repairs
}

// file is one value of a Secret under repair. It is written anew only if it has repairs.
type file struct {
	name string
	text []byte
	// blocks is empty if the value is, or if it is beyond repair.
	blocks  []*pem.Block
	repairs []string
}

func openFile(data map[string][]byte, name string, want Requirement) *file {
	f := &file{name: name, text: data[name]}
	blocks, worn := unmask(f.text)
	for _, d := range worn {
		f.note(d.repair)
	}
	for _, block := range blocks {
		f.blocks = append(f.blocks, f.unpack(block)...)
	}
	if len(f.blocks) == 0 || len(f.blocks) > maxTrust || name != TrustKey && len(f.blocks) > maxChain {
		return &file{name: name, text: f.text}
	}
	if len(worn) > 0 {
		return f
	}
	if isMarked(f.text) {
		f.note("removed a byte order mark")
	}
	if want.Plain && bytes.Contains(f.text, []byte("\r")) {
		f.note("turned CRLF into LF")
	}
	if (want.Plain || want.Joined && name == PrivateKeyKey) && !bytes.HasSuffix(f.text, []byte("\n")) {
		f.note("added the last newline")
	}
	if want.Plain && len(f.repairs) == 0 && !bytes.Equal(f.text, f.encode()) {
		f.note("removed all but the PEM blocks")
	}
	return f
}

// unpack opens a PKCS#7 bundle, which Windows also saves under the label of a certificate.
func (f *file) unpack(block *pem.Block) []*pem.Block {
	if block.Type == pkcs7Block || block.Type == certificateBlock {
		if certificates := fromPKCS7(block.Bytes); len(certificates) > 0 {
			f.note("unpacked a PKCS#7 bundle")
			return certificateBlocks(certificates)
		}
	}
	return []*pem.Block{block}
}

func (f *file) note(repair string) {
	if !slices.Contains(f.repairs, repair) {
		f.repairs = append(f.repairs, repair)
	}
}

func (f *file) set(blocks []*pem.Block, repair string) {
	f.blocks = blocks
	f.note(repair)
}

func (f *file) encode() []byte {
	var text []byte
	for _, block := range f.blocks {
		text = append(text, pem.EncodeToMemory(block)...)
	}
	return text
}

// certificates returns those of the file, and whether it holds nothing else.
func (f *file) certificates() (certificates []*x509.Certificate, only bool) {
	for _, block := range f.blocks {
		if certificate, err := parseCertificate(block.Bytes); err == nil && block.Type == certificateBlock {
			certificates = append(certificates, certificate)
		}
	}
	return certificates, len(certificates) > 0 && len(certificates) == len(f.blocks)
}

// key returns the first private key of the file, if it can be read.
func (f *file) key() (block *pem.Block, key crypto.Signer, form string) {
	first := slices.IndexFunc(f.blocks, isKey)
	if first < 0 || isEncrypted(f.blocks[first]) {
		return nil, nil, ""
	}
	key, form = decodeKey(f.blocks[first].Bytes)
	return f.blocks[first], key, form
}

// dropKeys takes private keys out of a file of certificates.
func (f *file) dropKeys() {
	rest := slices.DeleteFunc(slices.Clone(f.blocks), func(block *pem.Block) bool { return isKey(block) || block.Type == parametersBlock })
	if len(rest) > 0 && len(rest) < len(f.blocks) {
		f.set(rest, "removed a private key")
	}
}

// lead puts first the certificate that belongs to the key, and its issuers after it.
func (f *file) lead(key crypto.Signer) {
	certificates, only := f.certificates()
	own := slices.IndexFunc(certificates, func(c *x509.Certificate) bool { return keyutil.Equal(c.PublicKey, key.Public()) })
	if !only || own <= 0 {
		return
	}
	ordered := (&Bundle{Chain: slices.Concat(certificates[own:own+1], certificates)}).findPath()
	f.set(certificateBlocks(slices.Concat(ordered, certificates)), "put the certificates in order")
}

func arrangePair(chain, key *file, want Requirement) {
	// A file that is beyond repair may be the one that was meant, so nothing takes its place.
	replaceable := func(f *file) bool { return len(f.text) == 0 || len(f.blocks) > 0 }
	inChain, _ := chain.certificates()
	inKey, _ := key.certificates()
	stray, strayKey, _ := chain.key()
	takeKey := strayKey != nil && replaceable(key) && !slices.ContainsFunc(key.blocks, isKey)
	takeChain := len(inKey) > 0 && len(inChain) == 0 && (len(chain.text) == 0 || takeKey)
	if takeChain {
		chain.set(certificateBlocks(inKey), "took the certificates from tls.key")
	}
	if takeKey && (takeChain || len(inChain) > 0) {
		key.set([]*pem.Block{stray}, "took the key from tls.crt")
	}
	chain.dropKeys()

	block, signer, form := key.key()
	if signer == nil {
		return
	}
	chain.lead(signer)
	if want.Joined && shadows(key.blocks, signer) {
		key.set([]*pem.Block{block}, "removed certificates")
	}
	if want.PKCS8 && (block.Type != pkcs8Block || form != pkcs8Block) {
		if der, err := x509.MarshalPKCS8PrivateKey(signer); err == nil {
			key.set([]*pem.Block{{Type: pkcs8Block, Bytes: der}}, "converted to PKCS#8")
		}
	} else if form != block.Type && form != pkcs8Block {
		key.set([]*pem.Block{{Type: form, Bytes: block.Bytes}}, "corrected the BEGIN and END lines")
	}
}

func arrangeSigner(trust, signer *file) {
	trust.dropKeys()
	block, key, form := signer.key()
	if key == nil {
		return
	}
	trust.lead(key)
	if key, ok := key.(*ecdsa.PrivateKey); ok && (form != sec1Block || block.Type != sec1Block || block != signer.blocks[0]) {
		if der, err := x509.MarshalECPrivateKey(key); err == nil {
			signer.set([]*pem.Block{{Type: sec1Block, Bytes: der}}, "converted to SEC 1")
		}
	}
}

// completeTrust copies a root from tls.crt to ca.crt, where an intermediate under it is trusted.
func completeTrust(chain, trust *file) {
	presented, whole := chain.certificates()
	trusted, only := trust.certificates()
	if !whole || !only {
		return
	}
	bundle := &Bundle{Chain: presented, Trust: trusted}
	path := bundle.findPath()
	if root := path[len(path)-1]; isRoot(root) && !bundle.Trusts(root) && slices.ContainsFunc(path[1:], bundle.Trusts) {
		trust.set(certificateBlocks(append(trusted, root)), "added the root from tls.crt")
	}
}

// certificateBlocks has each certificate once.
func certificateBlocks(certificates []*x509.Certificate) []*pem.Block {
	var blocks []*pem.Block
	seen := map[string]bool{}
	for _, certificate := range certificates {
		if !seen[string(certificate.Raw)] {
			seen[string(certificate.Raw)] = true
			blocks = append(blocks, &pem.Block{Type: certificateBlock, Bytes: certificate.Raw})
		}
	}
	return blocks
}
