package cassandra

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/runnel-etl/runnel/internal/endpoint"
)

// everyDatacenter is Cassandra's name for a replication factor that applies to all datacenters.
const everyDatacenter = "replication_factor"

// Names go into statements as text, so they are held to these patterns.
var (
	keyspaceName = regexp.MustCompile(`^[A-Za-z0-9_]{1,48}$`)
	replicaCount = regexp.MustCompile(`^(?:([\w.-]+):)?([1-9]\d?)$`)
)

// Chunks are never updated, so merging their files gains little and is put off.
var compactions = map[string]string{
	"unified":     `{'class': 'UnifiedCompactionStrategy', 'scaling_parameters': 'T8'}`,
	"size-tiered": `{'class': 'SizeTieredCompactionStrategy', 'min_threshold': 8}`,
}

// settings is what a store's URL says.
type settings struct {
	hosts      []string
	user       *url.Userinfo
	tls        *tls.Config
	datacenter string
	// keyspace is quoted for CQL.
	keyspace string
	// replication is nil if the URL leaves it to the cluster's size.
	replication map[string]int
	compaction  string
}

func parseSettings(address string) (settings, error) {
	parsed, err := endpoint.Parse(address, map[string]int{"cassandra": 9042}, "replication", "datacenter", "compaction", "tls")
	if err != nil {
		return settings{}, err
	}
	if !keyspaceName.MatchString(parsed.Path) {
		return settings{}, errors.New("the URL must end in /KEYSPACE, a name of 1 to 48 letters, digits and underscores")
	}
	s := settings{
		hosts:      parsed.Hosts,
		user:       parsed.User,
		datacenter: parsed.Options.Get("datacenter"),
		keyspace:   `"` + strings.ToLower(parsed.Path) + `"`,
		compaction: compactions[cmp.Or(parsed.Options.Get("compaction"), "unified")],
	}
	if s.compaction == "" {
		return settings{}, errors.New(`URL option "compaction" must be unified or size-tiered`)
	}
	if text := parsed.Options.Get("replication"); text != "" {
		if s.replication, err = parseReplication(text); err != nil {
			return settings{}, err
		}
	}
	encrypted, err := strconv.ParseBool(cmp.Or(parsed.Options.Get("tls"), "false"))
	if err != nil {
		return settings{}, errors.New(`URL option "tls" must be true or false`)
	}
	s.tls, err = parsed.TLS(encrypted, "add tls=true")
	return s, err
}

func parseReplication(text string) (map[string]int, error) {
	factors := map[string]int{}
	entries := strings.Split(text, ",")
	for _, entry := range entries {
		parts := replicaCount.FindStringSubmatch(entry)
		if parts == nil || parts[1] == "" && len(entries) > 1 || factors[parts[1]] != 0 {
			return nil, fmt.Errorf(`URL option "replication" is %q; expected a number such as 3, or a list such as east:3,west:2`, text)
		}
		factors[cmp.Or(parts[1], everyDatacenter)], _ = strconv.Atoi(parts[2]) // The pattern admits only numbers.
	}
	return factors, nil
}
