package pki

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/x509"
	"encoding/pem"
	"maps"
	"slices"
)

// Repair corrects what is only a matter of encoding or arrangement in tls.crt, tls.key and ca.crt
// or, where there is no tls.crt, in ca.crt and ca.key. It returns a new map, and a phrase for each
// repair. A value that its consumer accepts keeps its bytes, and so does one that is beyond repair:
// Parse and Check say what is left.
//
// It adds nothing to ca.crt but the issuers, from tls.crt, of a CA that ca.crt has already and, for
// WholeTrust, the intermediates under such a CA.
func Repair(data map[string][]byte, want Requirement) (repaired map[string][]byte, repairs []string) {
	open := func(name string) *file { return openFile(name, data[name], want) }
	chain, key, trust := open(CertificateKey), open(PrivateKeyKey), open(TrustKey)
	files := []*file{chain, key, trust}
	if len(data[CertificateKey])+len(data[PrivateKeyKey]) == 0 {
		signer := open(SignerKey)
		files = append(files, signer)
		arrangeSigner(trust, signer)
	} else {
		arrangePair(chain, key, want)
		trust.dropKeys()
		if !want.PartialChain {
			completeTrust(chain, trust, want)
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
	// blocks is empty if the value is empty or beyond repair.
	blocks  []*pem.Block
	repairs []string
}

// openFile decodes a value, and notes the repairs that writing its blocks anew would make.
func openFile(name string, text []byte, want Requirement) *file {
	f := &file{name: name, text: text}
	blocks, undone := recoverPEM(text)
	for _, fault := range undone {
		f.note(fault.repair)
	}
	for _, block := range blocks {
		f.blocks = append(f.blocks, f.unpack(block)...)
	}
	if len(f.blocks) == 0 || len(f.blocks) > maxTrust || name != TrustKey && len(f.blocks) > maxChain {
		return &file{name: name, text: f.text}
	}
	if len(undone) > 0 {
		return f
	}
	if bomHidesBlock(f.text) {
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
	block = firstKey(f.blocks)
	if block == nil || isEncrypted(block) {
		return nil, nil, ""
	}
	key, form = decodeKey(block.Bytes)
	return block, key, form
}

// dropKeys takes private keys out of a file of certificates.
func (f *file) dropKeys() {
	isPartOfKey := func(block *pem.Block) bool { return isKey(block) || block.Type == parametersBlock }
	rest := slices.DeleteFunc(slices.Clone(f.blocks), isPartOfKey)
	if len(rest) > 0 && len(rest) < len(f.blocks) {
		f.set(rest, "removed a private key")
	}
}

// reorder puts the key's certificate first and its issuers after it, each once. Unless strict is
// set, it leaves alone a file that begins with the key's certificate.
func (f *file) reorder(key crypto.Signer, strict bool) {
	certificates, only := f.certificates()
	own := indexOfKey(certificates, key)
	if !only || own < 0 || own == 0 && !strict {
		return
	}
	ordered := (&Bundle{Chain: slices.Concat(certificates[own:own+1], certificates)}).findPath()
	blocks := certificateBlocks(slices.Concat(ordered, certificates))
	if !slices.EqualFunc(blocks, f.blocks, func(x, y *pem.Block) bool { return bytes.Equal(x.Bytes, y.Bytes) }) {
		f.set(blocks, "put the certificates in order")
	}
}

// arrangePair moves certificates to tls.crt and the key to tls.key, in the forms that are wanted.
func arrangePair(chain, key *file, want Requirement) {
	inChain, _ := chain.certificates()
	inKey, _ := key.certificates()
	stray, strayKey, _ := chain.key()
	// A file that is beyond repair may be the one that was meant, so nothing takes its place.
	takeKey := strayKey != nil && (len(key.text) == 0 || len(key.blocks) > 0) && firstKey(key.blocks) == nil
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
	chain.reorder(signer, want.Plain)
	if want.Joined && hasForeignCertificate(key.blocks, signer) {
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

// arrangeSigner puts ca.crt and ca.key in the form that CheckSigner requires.
func arrangeSigner(trust, signer *file) {
	trust.dropKeys()
	block, key, form := signer.key()
	if key == nil {
		return
	}
	trust.reorder(key, false)
	beginsWithSEC1 := form == sec1Block && block.Type == sec1Block && block == signer.blocks[0]
	if key, ok := key.(*ecdsa.PrivateKey); ok && !beginsWithSEC1 {
		if der, err := x509.MarshalECPrivateKey(key); err == nil {
			signer.set([]*pem.Block{{Type: sec1Block, Bytes: der}}, "converted to SEC 1")
		}
	}
}

// completeTrust copies from tls.crt the CAs above an intermediate in ca.crt, up to their root. For
// WholeTrust it copies those below as well.
func completeTrust(chain, trust *file, want Requirement) {
	presented, whole := chain.certificates()
	trusted, only := trust.certificates()
	if !whole || !only {
		return
	}
	bundle := &Bundle{Chain: presented, Trust: trusted}
	path := bundle.findPath()
	root := path[len(path)-1]
	lowest := slices.IndexFunc(path[1:], bundle.Trusts)
	if lowest < 0 || !isRoot(root) {
		return
	}
	if want.WholeTrust {
		lowest = 0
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

// certificateBlocks returns a block for each distinct certificate.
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
