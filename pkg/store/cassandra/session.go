package cassandra

import (
	"fmt"
	"net"

	"github.com/gocql/gocql"

	"github.com/runnel-etl/runnel/pkg/store"
)

// Session connects to a store's kind of URL for work on other tables, and
// returns its keyspace, quoted for CQL. With onlyListed it uses no node but
// those that the URL names. The error of an outage wraps store.ErrUnavailable.
func Session(address string, onlyListed bool) (session *gocql.Session, keyspace string, err error) {
	s, err := parseSettings(address)
	if err != nil {
		return nil, "", err
	}
	nodes := &topology{datacenter: s.datacenter}
	for i := 0; onlyListed && i < len(s.hosts); i++ {
		name, _, _ := net.SplitHostPort(s.hosts[i])
		addresses, err := net.LookupIP(name)
		if err != nil {
			return nil, "", fmt.Errorf("%w: %w", store.ErrUnavailable, err)
		}
		nodes.only = append(nodes.only, addresses...)
	}
	session, err = connect(s, nodes)
	return session, s.keyspace, err
}
