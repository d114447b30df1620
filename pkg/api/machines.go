package api

import (
	"context"
	"net/http"
	"slices"

	"github.com/owlmux/owlmux/pkg/access"
	"github.com/owlmux/owlmux/pkg/audit"
	"github.com/owlmux/owlmux/pkg/catalog"
	"github.com/owlmux/owlmux/pkg/fleet"
	"github.com/owlmux/owlmux/pkg/problem"
)

// Rebinding names a Machine's next credential.
type Rebinding struct {
	Credential string `json:"credential"`
}

func machines(ctx context.Context, c call) (any, error) {
	all, err := c.fleet.Catalog.Machines(ctx, c.Caller.Scope())
	return slices.DeleteFunc(all, func(m catalog.Machine) bool { return !c.Caller.May(access.Read, access.On(m.ID)) }), err
}

func addMachine(ctx context.Context, c call) (catalog.Invitation, error) {
	var spec catalog.Spec
	if err := c.decode(&spec); err != nil {
		return catalog.Invitation{}, err
	}
	return c.fleet.Catalog.Add(ctx, c.by(), spec)
}

func editMachine(ctx context.Context, c call) (any, error) {
	var edit catalog.Edit
	if err := c.decode(&edit); err != nil {
		return nil, err
	}
	return c.fleet.Catalog.Edit(ctx, c.by(), c.Target, edit)
}

func enableMachine(ctx context.Context, c call) (any, error) {
	return nil, c.fleet.Catalog.Enable(ctx, c.by(), c.Target)
}

func withdraw(w catalog.Withdrawal) handler {
	return func(ctx context.Context, c call) (any, error) {
		return withdrawn(c.fleet.Withdraw(ctx, c.by(), c.Target, w))
	}
}

func invite(obtain func(*fleet.Fleet, context.Context, audit.Actor, string, catalog.Login) (catalog.Invitation, error)) inviter {
	return func(ctx context.Context, c call) (catalog.Invitation, error) {
		var login catalog.Login
		if err := c.decode(&login); err != nil {
			return catalog.Invitation{}, err
		}
		// A credential or an account may lead to Machines outside a narrower admin's scope.
		if login != (catalog.Login{}) {
			if err := access.Decide(c.Caller, access.Administer, access.Target{}); err != nil {
				return catalog.Invitation{}, err
			}
		}
		return obtain(c.fleet, ctx, c.by(), c.Target, login)
	}
}

func rebind(ctx context.Context, c call) (any, error) {
	var request Rebinding
	if err := c.decode(&request); err != nil {
		return nil, err
	}
	if request.Credential == "" {
		return nil, problem.New(problem.Invalid, "Name the credential to rebind to. `owlmux-server credentials list` shows them all.")
	}
	return withdrawn(c.fleet.Rebind(ctx, c.by(), c.machineID.String(), request.Credential))
}

// EditMachine renames a Machine, or sets its limit.
func (c Client) EditMachine(ctx context.Context, machine string, edit catalog.Edit) (catalog.Machine, error) {
	return request[catalog.Machine](ctx, c, http.MethodPatch, machinePath(machine), edit)
}

// DisableMachine ends all access to a Machine until it is enabled.
func (c Client) DisableMachine(ctx context.Context, machine string) (Removal, error) {
	return request[Removal](ctx, c, http.MethodPost, machinePath(machine)+"/disable", nil)
}

// EnableMachine lets a disabled Machine's relay back in. It does not wait for that.
func (c Client) EnableMachine(ctx context.Context, machine string) error {
	_, err := request[struct{}](ctx, c, http.MethodPost, machinePath(machine)+"/enable", nil)
	return err
}

// Reenroll locks out a Machine's relay and issues a new token. What login names changes how the server logs in.
func (c Client) Reenroll(ctx context.Context, machine string, login catalog.Login) (catalog.Invitation, error) {
	return c.invitation(ctx, machinePath(machine)+"/reenroll", login)
}

// ReissueToken replaces the token of a Machine that has not finished enrolling.
func (c Client) ReissueToken(ctx context.Context, machine string, login catalog.Login) (catalog.Invitation, error) {
	return c.invitation(ctx, machinePath(machine)+"/token", login)
}

// Rebind gives an online Machine another credential, if that can log in.
func (c Client) Rebind(ctx context.Context, machine, credential string) (Removal, error) {
	return request[Removal](ctx, c, http.MethodPost, machinePath(machine)+"/rebind", Rebinding{credential})
}

// Machines lists the Machines.
func (c Client) Machines(ctx context.Context) ([]catalog.Machine, error) {
	return request[[]catalog.Machine](ctx, c, http.MethodGet, "machines", nil)
}

// AddMachine creates a pending Machine.
func (c Client) AddMachine(ctx context.Context, spec catalog.Spec) (catalog.Invitation, error) {
	return c.invitation(ctx, "machines", spec)
}

// RemoveMachine forgets a Machine.
func (c Client) RemoveMachine(ctx context.Context, machine string) (Removal, error) {
	return request[Removal](ctx, c, http.MethodDelete, machinePath(machine), nil)
}
