// Package docs holds the manual to the product. On every page, links resolve,
// command lines parse and scripts are valid.
//
// A page's sh blocks are also run if testdata has a PAGE.sh, which first makes
// what the page takes for granted. It finds the page's first whole script as
// page.yaml. A line that is a synopsis, or names another host, is only parsed.
package docs
