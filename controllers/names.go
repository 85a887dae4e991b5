package controllers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
)

// listSecretNames lists every Secret of the cluster for the cache, and trims each as it arrives. An API
// server that cannot stream the first list sends it in one reply. Decoded at once, the annotations and
// managedFields of other people's Secrets would take more memory than all else. To ask for pages instead
// would have that server read every Secret from etcd.
func listSecretNames(ctx context.Context, core rest.Interface, options metav1.ListOptions) (runtime.Object, error) {
	reply, err := core.Get().Resource("secrets").VersionedParams(&options, clientgoscheme.ParameterCodec).
		SetHeader("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1").Stream(ctx)
	if err != nil {
		return nil, err
	}
	list, err := decodeSecretNames(reply)
	return list, errors.Join(err, reply.Close())
}

func decodeSecretNames(reply io.Reader) (*metav1.PartialObjectMetadataList, error) {
	list, decoder := &metav1.PartialObjectMetadataList{}, json.NewDecoder(reply)
	item := func() error {
		secret := metav1.PartialObjectMetadata{}
		err := decoder.Decode(&secret)
		secret.SetGroupVersionKind(secretKind)
		keepName(&secret)
		list.Items = append(list.Items, secret)
		return err
	}
	err := eachMember(decoder, func() error {
		switch field, err := decoder.Token(); {
		case err != nil:
			return err
		case field == "items":
			return eachMember(decoder, item)
		case field == "metadata":
			return decoder.Decode(&list.ListMeta)
		}
		return decoder.Decode(&json.RawMessage{})
	})
	if err != nil {
		return nil, fmt.Errorf("reading the list of Secrets: %w", err)
	}
	return list, nil
}

// eachMember goes through the next object or array, which may be null. A reply that is cut short is an error.
func eachMember(decoder *json.Decoder, read func() error) error {
	if opening, err := decoder.Token(); err != nil || opening == nil {
		return err
	}
	for decoder.More() {
		if err := read(); err != nil {
			return err
		}
	}
	_, err := decoder.Token()
	return err
}
