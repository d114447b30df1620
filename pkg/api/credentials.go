package api

import (
	"context"
	"net/http"

	"github.com/owlmux/owlmux/pkg/catalog"
)

// Rotation may name a credential's replacement.
type Rotation struct {
	Name *string `json:"name,omitempty"`
}

func credentials(ctx context.Context, c call) (any, error) { return c.fleet.Catalog.Credentials(ctx) }

func addCredential(ctx context.Context, c call) (any, error) {
	var spec catalog.CredentialSpec
	if err := c.decode(&spec); err != nil {
		return nil, err
	}
	return c.fleet.Catalog.AddCredential(ctx, c.by(), spec)
}

func editCredential(ctx context.Context, c call) (any, error) {
	var spec catalog.CredentialSpec
	if err := c.decode(&spec); err != nil {
		return nil, err
	}
	return c.fleet.Catalog.EditCredential(ctx, c.by(), c.Target, spec)
}

func rotateCredential(ctx context.Context, c call) (any, error) {
	var rotation Rotation
	if err := c.decode(&rotation); err != nil {
		return nil, err
	}
	return c.fleet.Catalog.RotateCredential(ctx, c.by(), c.Target, rotation.Name)
}

func retireCredential(ctx context.Context, c call) (any, error) {
	return nil, c.fleet.Catalog.RetireCredential(ctx, c.by(), c.Target)
}

// Credentials lists the SSH credentials.
func (c Client) Credentials(ctx context.Context) ([]catalog.Credential, error) {
	return request[[]catalog.Credential](ctx, c, http.MethodGet, "credentials", nil)
}

// AddCredential generates a credential.
func (c Client) AddCredential(ctx context.Context, spec catalog.CredentialSpec) (catalog.Credential, error) {
	return request[catalog.Credential](ctx, c, http.MethodPost, "credentials", spec)
}

// EditCredential renames a credential, or makes it the default.
func (c Client) EditCredential(ctx context.Context, credential string, spec catalog.CredentialSpec) (catalog.Credential, error) {
	return request[catalog.Credential](ctx, c, http.MethodPatch, pathOf("credentials", credential), spec)
}

// RotateCredential returns a credential's replacement, the same one each time. It rebinds no Machine.
func (c Client) RotateCredential(ctx context.Context, credential string, rotation Rotation) (catalog.Credential, error) {
	return request[catalog.Credential](ctx, c, http.MethodPost, pathOf("credentials", credential)+"/rotate", rotation)
}

// RetireCredential destroys a credential that is neither used nor the default.
func (c Client) RetireCredential(ctx context.Context, credential string) error {
	_, err := request[struct{}](ctx, c, http.MethodDelete, pathOf("credentials", credential), nil)
	return err
}
