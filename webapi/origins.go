package webapi

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// origins knows the server's own names, and the sites that may call it.
type origins struct {
	public  []*url.URL
	allowed []string
	forgery *http.CrossOriginProtection
}

func newOrigins(publicURLs, allowed []string) (*origins, error) {
	o := &origins{forgery: http.NewCrossOriginProtection()}
	for _, text := range publicURLs {
		origin, err := parseOrigin(text)
		if err == nil {
			o.public, err = append(o.public, origin), o.forgery.AddTrustedOrigin(origin.String())
		}
		if err != nil {
			return nil, err
		}
	}
	for _, text := range allowed {
		if text = strings.TrimSpace(text); text != "*" {
			origin, err := parseOrigin(text)
			if err != nil {
				return nil, err
			}
			text = origin.String()
		}
		o.allowed = append(o.allowed, text)
	}
	return o, nil
}

func parseOrigin(text string) (*url.URL, error) {
	text = strings.ToLower(strings.TrimSuffix(text, "/"))
	origin, err := url.Parse(text)
	if err != nil || origin.Scheme != "http" && origin.Scheme != "https" || origin.Host == "" || text != origin.Scheme+"://"+origin.Host {
		return nil, fmt.Errorf("%q is not an origin such as https://etl.example.com, with no path", text)
	}
	return origin, nil
}

// check refuses a request that a page of another site has made a browser send.
func (o *origins) check(request *http.Request) *Problem {
	if !o.isOwnHost(request) {
		return problemf(http.StatusForbidden, "the server does not go by the name %q; give it that name with --public-url", request.Host)
	}
	if _, hasToken := bearer(request); hasToken && o.allows(request) {
		return nil // Another site is trusted with a token that it holds, never with the browser's cookie.
	}
	if o.forgery.Check(request) != nil {
		return problemf(http.StatusForbidden, "the request comes from a page of another site")
	}
	return nil
}

// isOwnHost defeats DNS rebinding, which needs a name that a stranger controls.
func (o *origins) isOwnHost(request *http.Request) bool {
	_, err := netip.ParseAddr(hostName(request))
	return err == nil || hostName(request) == "localhost" || o.publicURL(request) != nil
}

func hostName(request *http.Request) string {
	return strings.ToLower((&url.URL{Host: request.Host}).Hostname())
}

func (o *origins) publicURL(request *http.Request) *url.URL {
	for _, origin := range o.public {
		if origin.Hostname() == hostName(request) {
			return origin
		}
	}
	return nil
}

// isSecure reports whether the browser speaks TLS, be it to a proxy.
func (o *origins) isSecure(request *http.Request) bool {
	origin := o.publicURL(request)
	return request.TLS != nil || origin != nil && origin.Scheme == "https"
}

func (o *origins) allows(request *http.Request) bool {
	origin := request.Header.Get("Origin")
	return origin != "" && (slices.Contains(o.allowed, "*") || slices.Contains(o.allowed, origin))
}

// shareWith lets an allowed site read the reply.
func (o *origins) shareWith(header http.Header, request *http.Request) {
	if len(o.allowed) > 0 {
		header.Add("Vary", "Origin")
	}
	if o.allows(request) {
		header.Set("Access-Control-Allow-Origin", request.Header.Get("Origin"))
	}
}

// answerPreflight answers the question that a browser asks, with no token, before an allowed site's request.
func (o *origins) answerPreflight(reply http.ResponseWriter, request *http.Request) bool {
	if request.Method != http.MethodOptions || !o.allows(request) || !o.isOwnHost(request) {
		return false
	}
	reply.Header().Set("Access-Control-Allow-Methods", strings.Join(routeMethods, ", "))
	reply.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Idempotency-Key")
	reply.WriteHeader(http.StatusNoContent)
	return true
}
