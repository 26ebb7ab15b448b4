"""The shapes that providers give their tokens.

A shape fixes the prefix and a least length, not the exact length, so that a token is still caught
when it was cut short or its provider has made it longer.
"""

import re

from memd.entries.redaction import values

_BODY = r"[\w-]{16,}"
_DOTTED = rf"{_BODY}(?:\.[\w-]+)*"
_BASE64 = r"[\w+/-]{32,}=*"
# A prefix that could also start a name in code needs a longer body, with no break in it.
_ALNUM = r"[A-Za-z0-9]{24,}"
_HEX = r"[0-9a-f]{32,}"

_SHAPES = {
    "1Password token": rf"ops_eyJ{_BASE64}|A3-[A-Z0-9]{{6}}(?:-[A-Z0-9]{{5,11}}){{4,5}}",
    "age secret key": rf"AGE-SECRET-KEY-{_BODY}",
    "Airtable token": rf"pat[A-Za-z0-9]{{14}}\.{_HEX}",
    "Alibaba access key": r"LTAI[A-Za-z0-9]{20}\b",
    "Anthropic key": rf"sk-ant-{_BODY}",
    "Apify token": rf"apify_api_{_ALNUM}",
    "Artifactory key": rf"(?:AKCp|cmVmdGtu){_ALNUM}",
    "Atlassian token": rf"AT[AC]TT3{_BODY}(?:=\w+)?",
    "AWS access key": r"A[KS]IA[A-Z0-9]{16}\b",
    "AWS Bedrock key": rf"(?:ABSK|bedrock-api-key-){_BASE64}",
    "Axiom token": rf"xa[ap]t-{_BODY}",
    "Azure client secret": r"[\w~.-]{3}\dQ~[\w~.-]{30,}[\w~-]",
    "Azure key": r"[A-Za-z0-9]{52}JQQJ9[A-Za-z0-9]{27,}",
    "Brevo key": rf"xkeysib-{_BODY}",
    "Buildkite token": rf"bk[a-z]{{2}}_{_ALNUM}",
    "Cerebras key": rf"csk[_-]{_ALNUM}",
    "Clojars token": rf"CLOJARS_{_ALNUM}",
    "Cloudflare token": rf"cf[au]t_{_ALNUM}",
    "crates.io token": r"cio(?:_tp_)?[A-Za-z0-9]{32}\b",
    "Databricks token": rf"dapi{_HEX}(?:-\d)?",
    "Datadog key": rf"ddapp_{_ALNUM}",
    "DigitalOcean token": rf"do[opr]_v1_{_HEX}",
    "Discord token": r"[MNO][A-Za-z0-9]{23,27}\.[\w-]{6}\.[\w-]{27,}",
    "Docker token": rf"dckr_[op]at_{_BODY}",
    "Doppler token": rf"dp\.(?:pt|st|ct|sa|scim|audit)\.(?:[\w-]+\.)?{_ALNUM}",
    "Dynatrace token": rf"dt0[a-z]\d\d\.[A-Za-z0-9]+\.{_ALNUM}",
    "Firecrawl key": rf"fc-{_HEX}",
    "Fireworks key": r"fw_[A-Za-z0-9]{22,}",
    "Fly.io token": rf"(?:fo1|fm[12][ar]?)_{_BASE64}",
    "GitHub token": rf"(?:gh[pousr]|github_pat)_{_BODY}",
    "GitLab token": rf"gl(?:pat|dt|rtr?|cbt|ptt|ft|imt|oas|soat|ffct|agent|wt)-{_DOTTED}",
    "Google API key": rf"AIza{_BODY}",
    "Google OAuth token": rf"(?:GOCSPX-|ya29\.(?:c\.)?|1//0){_BODY}",
    "Grafana token": rf"gl(?:sa|c)_{_BASE64}",
    "Groq key": rf"gsk_{_ALNUM}",
    "Heroku key": rf"HRKU-{_BODY}",
    "Hugging Face token": rf"(?:hf|api_org)_{_ALNUM}",
    "Inngest key": rf"signkey-[a-z]+-{_HEX}",
    "JWT": r"(?:sk\.)?eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]+",
    "LangSmith key": rf"lsv2_(?:pt|sk)_{_BODY}",
    "Linear key": rf"lin_(?:api|oauth)_{_ALNUM}",
    "Mailchimp key": r"[0-9a-f]{32}-us\d\d?\b",
    "Neon key": rf"napi_{_ALNUM}",
    "Netlify token": rf"nf[pcoub]_{_ALNUM}",
    "New Relic key": rf"NR(?:AK|II)-{_BODY}",
    "Notion token": rf"ntn_{_ALNUM}|secret_[A-Za-z0-9]{{43}}\b",
    "npm token": rf"npm_{_ALNUM}",
    "NVIDIA key": rf"nvapi-{_BODY}",
    "OpenShift token": rf"sha256~{_BODY}",
    "Ory token": rf"ory_[a-z]{{2,3}}_{_DOTTED}",
    "Paddle key": rf"pdl_(?:live|sdbx)_apikey_{_BODY}",
    "Perplexity key": rf"pplx-{_ALNUM}",
    "Pinecone key": rf"pcsk_{_BODY}",
    "PlanetScale token": rf"pscale_(?:tkn|oauth|pw)_{_DOTTED}",
    "PostHog key": rf"ph[xs]_{_ALNUM}",
    "Postman key": rf"PMA[KT]-{_BODY}",
    "Pulumi token": rf"pul-{_HEX}",
    "PyPI token": rf"pypi-AgE{_BODY}",
    "Replicate token": rf"r8_{_ALNUM}",
    "Resend key": rf"re_[A-Za-z0-9]{{8}}_{_ALNUM}",
    "RubyGems key": rf"rubygems_{_HEX}",
    "RunPod key": rf"rpa_{_ALNUM}",
    "SendGrid key": rf"SG\.{_BODY}\.{_BODY}",
    "Sentry token": rf"sntry[su]_{_BASE64}(?:_{_BASE64})?",
    "Shopify token": rf"shp(?:at|ca|pa|ss)_{_ALNUM}",
    "Slack token": rf"(?:(?:xoxe\.)?xox[abeoprs]|xapp|xwfp)-{_BODY}",
    "SonarQube token": rf"sq[apu]_{_HEX}",
    "Sourcegraph token": rf"sgp_(?:[A-Za-z0-9]+_)?{_HEX}",
    "Square token": rf"sq0(?:atp|csp|csb)-{_BODY}",
    "Stripe key": rf"(?:[rs]k_(?:live|test|prod|org)|whsec)_{_BODY}",
    "Supabase key": rf"sbp_(?:v0_)?{_HEX}|sb_secret_{_BODY}",
    "Tailscale key": rf"tskey-{_BODY}",
    "Tavily key": rf"tvly-{_BODY}",
    "Telegram token": r"(?:bot)?\d{8,10}:AA[\w-]{30,}",
    "Terraform token": rf"[A-Za-z0-9]{{14}}\.atlasv1\.{_BODY}",
    "Together AI key": rf"tgp_v1_{_BODY}",
    "Vault token": rf"hv[bsr]\.{_BODY}",
    "Vercel token": rf"vc[aikpr]_{_ALNUM}",
    "Weights & Biases key": rf"wandb_v1_{_BODY}",
    "xAI key": rf"xai-{_ALNUM}",
    # OpenAI, OpenRouter, DeepSeek, ElevenLabs and many others share this prefix.
    "API key": rf"sk-{_BODY}|sk_{_ALNUM}",
}

# A token starts a word, or follows an escape such as `\t` or `%20`. Group 1 is the token.
TOKEN = rf"(?-i:(?:^|[^A-Za-z0-9]|\\[rt]|%[23][0-9A-F])({'|'.join(_SHAPES.values())}))"


def provider_of(token: str) -> str | None:
    """Name the kind of a `TOKEN` match, or return None if it only stands in for a token."""
    # A long run of random letters can pass for words in camel case, but few names are that long.
    is_name = values.is_words(token) and not re.search(r"[A-Za-z0-9]{32}", token)
    if is_name or values.is_masked(token):
        return None
    return next(kind for kind, shape in _SHAPES.items() if re.fullmatch(shape, token))
