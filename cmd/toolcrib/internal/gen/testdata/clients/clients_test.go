package proof

import (
	"context"
	"net"
	"net/http"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/digitalocean/godo"
	"github.com/hetznercloud/hcloud-go/v2/hcloud"
	"github.com/slack-go/slack"
	"github.com/stripe/stripe-go/v84"
	"github.com/stripe/stripe-go/v84/invoice"
	gitlab "gitlab.com/gitlab-org/api/client-go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"

	"example.com/proof/gitlabtools"
	"example.com/proof/godotools"
	"example.com/proof/hcloudtools"
	"example.com/proof/healthtools"
	"example.com/proof/invoicetools"
	"example.com/proof/slacktools"
	"example.com/proof/sqstools"
	"example.com/proof/stripetools"
)

func (m *mock) slack() *slack.Client { return slack.New(key, slack.OptionAPIURL(m.URL+"/")) }

func (m *mock) gitlab() *gitlab.Client {
	return must(gitlab.NewClient(key, gitlab.WithBaseURL(m.URL), gitlab.WithoutRetries()))
}

func (m *mock) godo() *godo.Client { return must(godo.New(m.Client(), godo.SetBaseURL(m.URL))) }

func (m *mock) hcloud() *hcloud.Client {
	return hcloud.NewClient(hcloud.WithEndpoint(m.URL), hcloud.WithHetznerEndpoint(m.URL), hcloud.WithToken(key))
}

func (m *mock) stripeBackends() *stripe.Backends {
	return stripe.NewBackendsWithConfig(&stripe.BackendConfig{
		URL: &m.URL, MaxNetworkRetries: new(int64(0)), EnableTelemetry: new(false), LeveledLogger: &stripe.LeveledLogger{Level: stripe.LevelNull},
	})
}

func (m *mock) stripe() *stripe.Client {
	return stripe.NewClient(key, stripe.WithBackends(m.stripeBackends()))
}

func (m *mock) sqs() *sqs.Client {
	return sqs.New(sqs.Options{
		BaseEndpoint: &m.URL, Region: "local", Credentials: aws.AnonymousCredentials{}, Retryer: aws.NopRetryer{}, DisableMessageChecksumValidation: true,
	})
}

func TestSlack(t *testing.T) {
	m := newMock(t)
	check(t, m, slacktools.ClientTools(m.slack()),
		exchange{tool: "get_conversation_history", arguments: `{"ChannelID":"C1","Limit":"5"}`,
			reply: `{"ok":true,"messages":[{"text":"a <b> & c"}],"has_more":true,"response_metadata":{"next_cursor":"n2"}}`,
			sent:  all("/conversations.history", "channel=C1", "limit=5"), reads: all(`"text":"a <b> & c"`, `"next_cursor":"n2"`)},
		exchange{tool: "get_conversation_history", arguments: `{}`, failed: true, reads: all("missing property 'ChannelID'")},
		exchange{tool: "get_conversations", arguments: `{}`, reply: `{"ok":true,"channels":[{"id":"C1"}],"response_metadata":{"next_cursor":"n2"}}`,
			reads: all(`"id":"C1"`, `"nextCursor":"n2"`)},
		exchange{tool: "add_reaction", arguments: `{"name":"tada","item":{"channel":"C1","timestamp":"1.2"}}`, reply: `{"ok":true}`,
			sent: all("name=tada", "channel=C1", "timestamp=1.2"), reads: all("Done.")},
		exchange{tool: "archive_conversation", arguments: `{"channelID":"C9"}`, reply: `{"ok":false,"error":"channel_not_found"}`, failed: true, reads: all("channel_not_found")},
		exchange{tool: "archive_conversation", arguments: `{"channelID":"C9"}`, status: 403, failed: true, reads: all("403")},
	)
}

func TestGitLab(t *testing.T) {
	m := newMock(t)
	check(t, m, gitlabtools.ClientTools(m.gitlab()),
		exchange{tool: "issues_get_issue", arguments: `{"pid":42,"issue":7}`, reply: `{"id":1,"title":"Crash"}`, sent: all("GET /api/v4/projects/42/issues/7"), reads: all("Crash")},
		exchange{tool: "issues_create_issue", arguments: `{"pid":"a/b","opt":{"title":"Crash","labels":["x","y"],"due_date":"2030-01-02T00:00:00Z"}}`, status: 201, reply: `{"id":1}`,
			sent: all("POST /api/v4/projects/a/b/issues", `"title":"Crash"`, `"labels":"x,y"`, `"due_date":"2030-01-02"`)},
		exchange{tool: "merge_requests_list_project_merge_requests", arguments: `{"pid":42,"opt":{"state":"opened"}}`, reply: `[{"id":1}]`, header: http.Header{"X-Next-Page": {"2"}},
			sent: all("state=opened"), reads: all(`"next_page":2`)},
		exchange{tool: "issues_delete_issue", arguments: `{"pid":42,"issue":7}`, status: 204, sent: all("DELETE "), reads: all("Done.")},
		exchange{tool: "issues_get_issue", arguments: `{"pid":42,"issue":8}`, status: 404, failed: true, reads: all("404")},
		exchange{tool: "issues_create_issue", arguments: `{"pid":42}`, status: 400, reply: `{"error":"title is missing for ` + key + `"}`, failed: true, reads: all("400", "title is missing")},
	)
}

func TestGodo(t *testing.T) {
	m := newMock(t)
	check(t, m, godotools.ClientTools(m.godo()),
		exchange{tool: "droplets_list", arguments: `{"per_page":1}`, reply: `{"droplets":[{"id":1}],"links":{"pages":{"next":"` + m.URL + `/v2/droplets?page=2&key=` + key + `"}}}`,
			sent: all("per_page=1"), reads: all(`"next_page":"2"`, `"id":1`)},
		exchange{tool: "domains_create", arguments: `{"name":"example.com"}`, status: 201, reply: `{"domain":{"name":"example.com"}}`, sent: all(`{"name":"example.com"}`), reads: all("example.com")},
		exchange{tool: "droplets_delete", arguments: `{"dropletID":7}`, status: 204, sent: all("DELETE /v2/droplets/7"), reads: all("Done.")},
		exchange{tool: "droplets_get", arguments: `{"dropletID":8}`, status: 404, reply: `{"message":"It could not be found."}`, failed: true, reads: all("404", "could not be found")},
	)
}

func TestHcloud(t *testing.T) {
	m := newMock(t)
	check(t, m, hcloudtools.ClientTools(m.hcloud()),
		exchange{tool: "server_reboot", arguments: `{"ID":7}`, reply: `{"action":{"id":3,"status":"running"}}`, sent: all("POST /servers/7/actions/reboot"), reads: all("running")},
		exchange{tool: "server_create", arguments: `{"Name":"web","ServerType":{"Name":"cx22"},"Image":{"ID":5},"SSHKeys":[{"ID":9}]}`, status: 201, reply: `{"server":{"id":7}}`,
			sent: all(`"name":"web"`, `"server_type":"cx22"`, `"image":5`, `"ssh_keys":[9]`), reads: all(`"ID":7`)},
		exchange{tool: "load_balancer_add_service", arguments: `{"loadBalancer":{"ID":2},"opts":{"Protocol":"https","HTTP":{"Certificates":[{"ID":4}],"CookieLifetime":"5m"}}}`, reply: `{}`,
			sent: all("/load_balancers/2/actions/add_service", `"certificates":[4]`, `"cookie_lifetime":300`)},
		exchange{tool: "server_list", arguments: `{"PerPage":1}`, reply: `{"servers":[{"id":7}],"meta":{"pagination":{"page":1,"next_page":2}}}`, reads: all(`"next_page":2`)},
		exchange{tool: "server_get_by_id", arguments: `{"id":8}`, status: 404, reply: `{"error":{"code":"not_found","message":"no server"}}`, failed: true, reads: all("404")},
		exchange{tool: "server_all", arguments: `{}`, status: 422, reply: `{"error":{"code":"invalid_input","message":"bad selector"}}`, failed: true, reads: all("422", "bad selector")},
	)
}

func TestStripe(t *testing.T) {
	const (
		invoices = `{"object":"list","data":[{"id":"in_1"},{"id":"in_2"}],"has_more":true}`
		badKey   = `{"error":{"type":"invalid_request_error","message":"Invalid API Key provided: ` + key + `"}}`
	)
	m := newMock(t)
	check(t, m, stripetools.ClientTools(m.stripe()),
		exchange{tool: "v1_invoices_list", arguments: `{"customer":"cus_1","limit":3}`, reply: invoices, sent: all("customer=cus_1", "starting_after=in_2"), reads: all(`"id":"in_2"`, `"more"`)},
		exchange{tool: "v1_checkout_sessions_create", arguments: `{"mode":"payment","line_items":[{"price_data":{"currency":"eur","unit_amount":500},"quantity":2}]}`, reply: `{"id":"cs_1"}`,
			sent: all("line_items[0][price_data][unit_amount]=500", "line_items[0][quantity]=2"), reads: all("cs_1")},
		exchange{tool: "v1_invoices_list", arguments: `{}`, status: 401, reply: badKey, failed: true, reads: all("401")},
		exchange{tool: "v1_customers_retrieve", arguments: `{"id":"cus_9"}`, status: 404, reply: `{"error":{"type":"invalid_request_error","message":"No such customer: 'cus_9'"}}`,
			failed: true, reads: all("404", "No such customer")},
	)
	check(t, m, invoicetools.ClientTools(&invoice.Client{B: m.stripeBackends().API, Key: key}),
		exchange{tool: "list", arguments: `{"limit":2}`, reply: invoices, reads: all(`"id":"in_1"`, `"more"`)},
		exchange{tool: "list", arguments: `{}`, status: 401, reply: badKey, failed: true, reads: all("401")},
	)
}

func TestSQS(t *testing.T) {
	m := newMock(t)
	check(t, m, sqstools.ClientTools(m.sqs()),
		exchange{tool: "send_message", arguments: `{"QueueUrl":"` + m.URL + `/q","MessageBody":"hi","DelaySeconds":5}`, reply: `{"MessageId":"m1"}`,
			sent: all(`"MessageBody":"hi"`, `"DelaySeconds":5`, "/q"), reads: all(`"MessageId":"m1"`)},
		exchange{tool: "send_message", arguments: `{"MessageBody":"hi"}`, failed: true, reads: all("missing property 'QueueUrl'")},
		exchange{tool: "list_queues", arguments: `{}`, reply: `{"QueueUrls":["a"],"NextToken":"t2"}`, reads: all(`"NextToken":"t2"`)},
		exchange{tool: "get_queue_url", arguments: `{"QueueName":"x"}`, status: 400, reply: `{"__type":"com.amazonaws.sqs#QueueDoesNotExist","message":"There is no such queue."}`,
			failed: true, reads: all("400", "no such queue")},
	)
}

// A healthService stands for gRPC's own server, which needs no script. Its answers show what it was sent.
type healthService struct{}

func (healthService) expect(exchange)  {}
func (healthService) received() string { return "" }

func TestGRPC(t *testing.T) {
	listener := must(new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0"))
	server, states := grpc.NewServer(), health.NewServer()
	states.SetServingStatus("billing", grpc_health_v1.HealthCheckResponse_NOT_SERVING)
	grpc_health_v1.RegisterHealthServer(server, states)
	go server.Serve(listener)
	defer server.Stop()
	connection := must(grpc.NewClient("passthrough:///"+listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy()))
	defer connection.Close()
	check(t, healthService{}, healthtools.HealthClientTools(grpc_health_v1.NewHealthClient(connection)),
		exchange{tool: "health_check", arguments: `{"service":"billing"}`, reads: all(`{"status":"NOT_SERVING"}`)},
		exchange{tool: "health_list", arguments: `{}`, reads: all(`"billing":{"status":"NOT_SERVING"}`)},
		exchange{tool: "health_check", arguments: `{"service":"nothing"}`, failed: true, reads: all("NotFound", "unknown service")},
	)
}
