package api

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/owlmux/owlmux/pkg/access"
)

// cookieName differs between Deployments, since browsers share cookies among the ports of a host.
func (s *Server) cookieName() string {
	f, _ := s.Fleet()
	return "owlmux-" + f.Catalog.Deployment.String()[:8]
}

// deviceSecret joins the half that scripts cannot read to the half that other
// origins cannot. So no forged request works, and nor does a cookie that another port was sent.
func (s *Server) deviceSecret(r *http.Request, proof string) string {
	half := access.DevicePrefix
	if cookie, err := r.Cookie(s.cookieName()); err == nil {
		half = cookie.Value
	}
	return half + strings.TrimSpace(proof)
}

// withCookie is a reply that also sets the device's cookie, or with no value clears it.
type withCookie struct {
	reply   any
	value   string
	expires time.Time
}

func (s *Server) setCookie(w http.ResponseWriter, r *http.Request, c withCookie) {
	// Behind a proxy, only the browser's Origin may tell that it uses TLS.
	secure := r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https:")
	http.SetCookie(w, &http.Cookie{
		Name: s.cookieName(), Value: c.value, Path: "/", MaxAge: int(max(time.Until(c.expires), -time.Second).Seconds()),
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: secure,
	})
}

type newDevice struct {
	Name string `json:"name"`
}

func (s *Server) addDevice(ctx context.Context, c call) (any, error) {
	var request newDevice
	if err := c.decode(&request); err != nil {
		return nil, err
	}
	login, err := s.Access.AddDevice(ctx, c.Caller, request.Name)
	return withCookie{login, login.Cookie, login.ExpiresAt}, err
}

func (s *Server) devices(ctx context.Context, c call) (any, error) {
	return s.Access.Devices(ctx, c.Caller)
}

func (s *Server) addPairing(ctx context.Context, c call) (any, error) {
	return s.Access.AddPairing(ctx, c.Caller)
}

func (s *Server) signOut(ctx context.Context, c call) (any, error) {
	id := c.targetID()
	revoked, err := s.Access.SignOut(ctx, c.Caller, id)
	reply, err := c.confirm(ctx, revoked, err)
	if own := c.Caller.Ticket; own != nil && *own == id {
		reply = withCookie{reply: reply}
	}
	return reply, err
}

// Devices lists the caller's remembered devices, or all for an admin of all Machines.
func (c Client) Devices(ctx context.Context) ([]access.Device, error) {
	return request[[]access.Device](ctx, c, http.MethodGet, "devices", nil)
}

// AddPairing makes a one-use code that signs a device in.
func (c Client) AddPairing(ctx context.Context) (access.Pairing, error) {
	return request[access.Pairing](ctx, c, http.MethodPost, "pairings", nil)
}

// SignOut ends a device.
func (c Client) SignOut(ctx context.Context, device string) (Removal, error) {
	return request[Removal](ctx, c, http.MethodDelete, pathOf("devices", device), nil)
}
