package main

import (
	"context"
	"errors"

	"github.com/toolcrib/toolcrib/catalog"
)

// A User is whoever your app has signed in. The model can neither read nor change any of it.
type User struct {
	ID          int
	Shop, Token string
	Manager     bool
}

type userKey struct{}

func withUser(ctx context.Context, user User) context.Context {
	return context.WithValue(ctx, userKey{}, user)
}

func userOf(ctx context.Context) (User, error) {
	user, ok := ctx.Value(userKey{}).(User)
	if !ok {
		return User{}, errors.New("nobody is signed in")
	}
	return user, nil
}

// visible gives a manager every tool, and anyone else those that only read.
func visible(ctx context.Context) (catalog.Filter, error) {
	user, err := userOf(ctx)
	return func(tool *catalog.Entry) bool { return user.Manager || tool.ReadOnly() }, err
}

// credentials has the API and the MCP server called with the user's own token.
func credentials(ctx context.Context) (map[string]string, error) {
	user, err := userOf(ctx)
	return map[string]string{"Authorization": "Bearer " + user.Token}, err
}

// shopOfUser fills in the argument "shop", so that the model cannot reach another shop's orders.
func shopOfUser(ctx context.Context) (any, error) {
	user, err := userOf(ctx)
	return user.Shop, err
}
