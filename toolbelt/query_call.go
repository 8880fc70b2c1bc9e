package toolbelt

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/runnel-etl/runnel/pkg/inspect"
	"github.com/runnel-etl/runnel/pkg/query"
	"github.com/spf13/cobra"
)

func (a *app) callQueryCommand() *cobra.Command {
	var (
		format string
		latest bool
		data   map[string]int
	)
	command := &cobra.Command{
		Use:     "call NAME [PARAMETER=VALUE…]",
		Short:   "Call a published query, with no server",
		Example: "  runnel query call trips vehicle=V17 since=2026-10-01\n  runnel query call trips vehicle=V17 --latest --format json",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			request := query.Request{Name: args[0]}
			for _, argument := range args[1:] {
				name, value, found := strings.Cut(argument, "=")
				if !found {
					return usagef("a parameter is given as NAME=VALUE, and %q is not", argument)
				}
				request.Arguments += "&" + url.QueryEscape(name) + "=" + url.QueryEscape(value)
			}
			if format != alignedFormat {
				request.Format = query.Format(format)
			}
			show := func(reply *query.Reply) error { return a.printReply(reply, format == alignedFormat) }
			return a.withQueries(command.Context(), func(ctx context.Context, queries *query.Service) error {
				if latest || data != nil {
					return queries.Try(ctx, request, data, show)
				}
				return queries.Call(ctx, request, show)
			})
		},
	}
	command.Flags().StringVar(&format, "format", alignedFormat, fmt.Sprintf("%s, or one of %v", alignedFormat, query.Formats()))
	command.Flags().BoolVar(&latest, "latest", false, "read the newest data, even if it is not served yet")
	command.Flags().StringToIntVar(&data, "data", nil, "read this `DATASET=VERSION`, and the newest of any other")
	return command
}

func (a *app) printReply(reply *query.Reply, aligned bool) error {
	if reply.More {
		defer fmt.Fprintln(a.stderr, "The query's limit left more rows out.")
	}
	if !aligned {
		_, err := a.stdout.Write(reply.Body)
		return err
	}
	formatters, err := inspect.Formatters(reply.Schema())
	if err != nil {
		return err
	}
	page := newListing(headings(reply.Schema())...)
	page.addRows(formatters, reply.Rows)
	fmt.Fprintln(a.stderr, strings.TrimSuffix(fmt.Sprintf("From code %d on %s", reply.Code, reply.Data), " on ")+".")
	return page.print(a.stdout)
}

// byteSize is a flag such as 512MiB.
type byteSize uint64

func (b *byteSize) String() string { return humanize.IBytes(uint64(*b)) }
func (b *byteSize) Type() string   { return "size" }

func (b *byteSize) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	if *b = byteSize(size); err == nil && (size < humanize.MiByte || size > humanize.PiByte) {
		err = fmt.Errorf("%s is not between 1MiB and 1PiB", b)
	}
	return err
}
