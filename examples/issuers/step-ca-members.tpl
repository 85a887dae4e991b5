{
  "subject": {
    "commonName": {{ toJson .Subject.CommonName }},
    "organization": "Example Company",
    "organizationalUnit": "orders members"
  },
  "sans": {{ toJson .SANs }},
  "keyUsage": ["digitalSignature"],
  "extKeyUsage": ["serverAuth", "clientAuth"]
}
