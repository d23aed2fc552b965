"""The kinds of channel, by name."""

from alerts.channels.kinds.aliyun import Aliyun
from alerts.channels.kinds.base import Transport
from alerts.channels.kinds.dingtalk import DingTalk
from alerts.channels.kinds.email import Email, MembersEmail
from alerts.channels.kinds.feishu import Feishu
from alerts.channels.kinds.json_webhook import JsonWebhook
from alerts.channels.kinds.pagerduty import PagerDuty
from alerts.channels.kinds.slack import Slack
from alerts.channels.kinds.teams import Teams
from alerts.channels.kinds.twilio import Twilio
from alerts.channels.kinds.webhook import Webhook
from alerts.channels.kinds.wecom import WeCom

# Those that an admin can create.
KINDS: dict[str, type[Transport]] = {
    "email": Email,
    "slack": Slack,
    "teams": Teams,
    "pagerduty": PagerDuty,
    "json": JsonWebhook,
    "webhook": Webhook,
    "feishu": Feishu,
    "dingtalk": DingTalk,
    "wecom": WeCom,
    "twilio": Twilio,
    "aliyun": Aliyun,
}
MEMBERS = "members"
ALL_KINDS = KINDS | {MEMBERS: MembersEmail}
TRACKING_KINDS = [name for name, kind in KINDS.items() if kind.tracks_incidents]
