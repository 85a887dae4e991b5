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
// All that it ever adds to ca.crt are the issuers of a CA which is there already, from tls.crt.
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

// unpack opens a block that is a PKCS#7 bundle.
func (f *file) unpack(block *pem.Block) []*pem.Block {
	if certificates := fromPKCS7(block.Bytes); len(certificates) > 0 && isPKCS7(block) {
		f.note("unpacked a PKCS#7 bundle")
		return certificateBlocks(certificates)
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

// lead puts first the certificate that belongs to the key, and its issuers after it, each once.
// Unless it is to be strict, any order will do that has the right one first.
func (f *file) lead(key crypto.Signer, strict bool) {
	certificates, only := f.certificates()
	own := slices.IndexFunc(certificates, func(c *x509.Certificate) bool { return keyutil.Equal(c.PublicKey, key.Public()) })
	if !only || own < 0 || own == 0 && !strict {
		return
	}
	ordered := (&Bundle{Chain: slices.Concat(certificates[own:own+1], certificates)}).findPath()
	blocks := certificateBlocks(slices.Concat(ordered, certificates))
	if !slices.EqualFunc(blocks, f.blocks, func(x, y *pem.Block) bool { return bytes.Equal(x.Bytes, y.Bytes) }) {
		f.set(blocks, "put the certificates in order")
	}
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
	chain.lead(signer, want.Plain)
	if want.Joined && shadows(key.blocks, signer) {
		key.set([]*pem.Block{block}, "removed certificates")
	}
	if want.PKCS8 && (block.Type != pkcs8Block || form != pkcs8Block) {
		if der, err := x509.MarshalPKCS8PrivateKey(signer); err == nil {
			key.set([]*pem.Block{{Type: pkcs8Block, Bytes: der}}, "converted to PKCS#8")
		}
	} else if isMislabelled(block, signer, form) {
		key.set([]*pem.Block{{Type: form, Bytes: block.Bytes}}, "corrected the BEGIN and END lines")
	}
}

func arrangeSigner(trust, signer *file) {
	trust.dropKeys()
	block, key, form := signer.key()
	if key == nil {
		return
	}
	trust.lead(key, false)
	if key, ok := key.(*ecdsa.PrivateKey); ok && (form != sec1Block || block.Type != sec1Block || block != signer.blocks[0]) {
		if der, err := x509.MarshalECPrivateKey(key); err == nil {
			signer.set([]*pem.Block{{Type: sec1Block, Bytes: der}}, "converted to SEC 1")
		}
	}
}

// completeTrust copies from tls.crt the CAs above an intermediate in ca.crt, up to their root.
func completeTrust(chain, trust *file) {
	presented, whole := chain.certificates()
	trusted, only := trust.certificates()
	if !whole || !only {
		return
	}
	bundle := &Bundle{Chain: presented, Trust: trusted}
	path := bundle.findPath()
	root, lowest := path[len(path)-1], slices.IndexFunc(path[1:], bundle.Trusts)
	if lowest < 0 || !isRoot(root) {
		return
	}
	missing := slices.DeleteFunc(path[1+lowest:], bundle.Trusts)
	switch {
	case len(missing) == 0 || len(trusted)+len(missing) > maxTrust:
	case missing[len(missing)-1] == root:
		trust.set(certificateBlocks(slices.Concat(trusted, missing)), "added the root from tls.crt")
	default:
		trust.set(certificateBlocks(slices.Concat(trusted, missing)), "added an intermediate from tls.crt")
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
