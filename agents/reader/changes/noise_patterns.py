"""The wordings of counters, clocks and tokens.

The patterns are for text in lower case. All their repeats are bounded, so they take linear time.
"""

import re
from typing import NamedTuple

_GAP = r"[\s:：=#(（\[]{0,4}+"

# Counters

_COUNT = r"[0-9](?:[0-9]|[,.][0-9]){0,12}+(?:\ ?[km]\b|[万千w])?\+?"
_COUNTED = r"""(?:
    (?:page\ ?)?views? | reads | hits | visits | visitors? | comments? | repl(?:y|ies) | responses? | likes?
  | shares | (?:up)?votes? | followers? | subscribers? | downloads? | claps? | reactions? | retweets?
  | favou?rites? | watchers? | readers? | aufrufe | kommentare? | vues | commentaires? | visitas | vistas
  | comentarios? | visualizações | visualizzazioni | commenti | просмотр(?:ов|а|ы)? | комментари(?:ев|я|й|и)
)"""
_COUNTED_IN_CJK = (
    "浏览|瀏覽|阅读|閱讀|点击|點擊|访问|訪問|访客|查看|评论|評論|回复|回覆|跟帖|点赞|赞|收藏|转发|分享"
    "|播放|下载|人气|热度|关注|粉丝|在线|围观|喜欢|閲覧|조회"
)
_ONLOOKERS = r"(?:people|persons?|others?|users?|members?|guests?|customers?|shoppers?)"
_ICONS = "[👁👍👎💬❤♥🔥]"
# "Up to 500 subscribers" and "100 downloads a month" are what a plan offers.
_COUNTER = rf"""
    (?<![\w.,$€£]) (?<!up\ to\ ) (?:{_COUNT}|no) \ ? {_COUNTED} \b
    (?!\ ?[:：]\ ?[0-9] | \ (?:per|a|of|at)\b | /)
  | \b {_COUNTED} (?:\ count|(?<=[se])|(?=\ ?[:：(])) {_GAP} {_COUNT} [)）\]]?
  | \b (?:viewed|read|seen|visited|accessed|downloaded|shared|liked) {_GAP} {_COUNT} \ times?
  | \b (?:viewed|seen|liked|shared) (?:\ by)? {_GAP} {_COUNT} | \b (?:share|tweet) {_GAP} {_COUNT} [)\]]? $
  | \b visitor\ (?:number|no\.?|(?=\#)) {_GAP} {_COUNT} | \b online (?:\ now)? :\ ? {_COUNT}
  | {_COUNT} \ (?:other\ )? {_ONLOOKERS} \ (?:are\ |is\ |have\ |currently\ ){{0,2}}
    (?:online|view|look|watch|read|brows|like|found|bought|recommend)[a-z]{{0,4}}
  | {_COUNT} \ (?:watching|viewing|online|sold) \b | {_ICONS} \ufe0f? \ ? {_COUNT}
  | {_COUNT} \ ? [次人条个位][已次]? (?:{_COUNTED_IN_CJK}) | 第 \ ? {_COUNT} \ ? 位访
  | (?:{_COUNTED_IN_CJK}) (?:次数|次數|人数|人次|[量数數率수过])? {_GAP} {_COUNT}
    (?![年月元/:-]) \ ?[次人]?[)）\]]?
  | {_COUNT} \ ? (?:{_COUNTED_IN_CJK}) (?!\w)
"""
_COUNTER_CUES = (
    "view|read|hits|visit|comm?ent|repl|respon|like|share|vote|follow|subscr|download|clap|react|tweet|favo"
    "|watch|aufruf|komment|vues|vista|visual|seen|access|online|look|brows|found|bought|sold|просм|коммен"
    f"|位访|{_ICONS}|{_COUNTED_IN_CJK}"
)

# Relative times

_SHORT_UNIT = r"(?:seconds?|secs?|minutes?|mins?|hours?|hrs?|days?)"
_UNIT = rf"(?:{_SHORT_UNIT}|weeks?|months?|years?|yrs?|mo|[smhdwy])"
_ROUGHLY = r"(?:(?:about|over|almost|less\ than)\ )?"
_TIME = r"[0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?(?:\ ?[ap]\.?m\b\.?)?"
# "5月3日前" is a deadline, and means "before 3 May".
_AGE = rf"""
    \b {_ROUGHLY} (?:[0-9]{{1,3}}\ ?{_UNIT},?\ (?:and\ )?){{0,3}}
    (?:[0-9]{{1,3}}\ ?|an?\ |one\ |(?:a\ )?few\ ) {_UNIT} \.?\ ago \b
  | \b (?:just\ now|(?:a\ )?moments?\ ago) \b
  | \b (?:yesterday|today) (?: ,?\ (?:at\ )? {_TIME} | (?=\ ?(?:$|[|·•]|by\ )) )
  | (?<![0-9年月]) (?:[0-9]{{1,3}}|[半一几]) \ ?
    (?:秒钟?|分[钟鐘]?|个?小[时時]|時間|[天日周年]|星期|[个個ヶか]月) 前
  | 刚刚 | [今昨前]天 \ ? {_TIME} | [昨前]天$
  | \b (?:vor|il\ y\ a|hace|há) \ (?:[0-9]{{1,3}}|eine[mr]|une?|una)
    \ (?:se[ckg]|min|stund|heure|hora|tag|jour|d[ií]a|woche|sema|mo|m[eê]s|jahr|an|año)[a-z]{{0,6}}
  | [0-9]{{1,3}} \ \w{{3,8}} \ (?:назад|fa|geleden|temu|atrás) \b
"""
_AGE_CUES = r" ago|t now|terday|today|前|刚刚|[今昨]天|vor |il y|hace |há |назад| fa\b|geleden|temu|atrás"

# Clocks

_NAME_IN_DATE = r"""(?:
    (?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?
  | jan(?:uary)? | feb(?:ruary)? | mar(?:ch)? | apr(?:il)? | may | june? | july? | aug(?:ust)?
  | sep(?:t|tember)? | oct(?:ober)? | nov(?:ember)? | dec(?:ember)?
  | at | [ap]\.?m | utc | gmt | [ecmp][sd]?t | ces?t | bst | z
)\b"""
_PART_OF_DATE = rf"(?:[0-9]{{1,10}}+(?:st|nd|rd|th)?|{_NAME_IN_DATE}|星期.|[上下]午)"
_MOMENT = rf"(?:{_PART_OF_DATE}(?:[\s,.:/年月日时分秒+-]|t(?=[0-9])){{0,3}}+){{1,14}}+"
_CLOCK = rf"""
    (?: \b (?: updated | modified | generated | rendered | retrieved | accessed | printed | refreshed | cached
             | last\ (?:update|checked|visit|seen|activity|active|edited) | served | timestamp | aktualisiert
             | today\ is | it\ is\ (?:now|currently) | (?:current|server|local)\ (?:time|date) | time\ now )
      | (?:当前|现在|北京|系统|服务器|生成|打印|访问|更新|刷新)(?:时间|日期|于) | 最后更新 | 今天是 | 现在是 )
    (?:\ (?:on|is|am))? {_GAP} (?=.{{0,30}}(?:[0-9]{{4}}|[0-9][:/月-][0-9])|[a-z]{{3}}) {_MOMENT}
  | \b (?:generated|rendered|created|loaded|served|executed|processed|(?:load|render|execution)\ time)
    (?:\ in)? {_GAP} {_COUNT} \ ? (?:ms|s|secs?|(?:milli)?seconds?) \b
    (?:,?\ (?:with\ )?{_COUNT}\ queries)?
  | (?:耗时|用时|执行时间) {_GAP} {_COUNT}
  | \b (?:ends|expires|closes|starts)\ in {_GAP} (?:[0-9]{{1,3}}\ ?(?:{_UNIT}\b|:)?[\ ,]{{0,2}}){{2,4}}
"""
_CLOCK_CUES = (
    "updat|modif|genera|render|retriev|access|print|refresh|cache|last |serve|time|t is|y is|date|aktual"
    "|[sd] in[ :]|时间|日期|更新|[今现][天在]是|[耗用]时|生成"
)
# A time to the second, with or without its date.
CLOCK_ALONE = re.compile(rf"(?=.{{0,40}}[0-9]:[0-9]{{2}}:[0-9]{{2}}){_MOMENT}", re.VERBOSE)

# Tokens

# "Session 2024-2025" is a school's year.
_TOKEN = rf"""
    (?: (?:request|trace|correlation|session|visitor|ray)[\ _-]?id | session | (?:csrf[\ _-]?)?token | nonce
      | csrf | (?:php)?sessid | \bsid | (?:请求|会话)\ ?(?:id|编号) )
    (?:\ is)? {_GAP} (?![0-9]{{4}}[/-][0-9]{{2,4}}\b) (?=[a-z_-]{{0,40}}[0-9]) [a-z0-9][a-z0-9_+/=-]{{5,200}}+
"""
_TOKEN_CUES = r"id\b|session|token|nonce|csrf|编号"
# A long mix of letters and digits, or a UUID.
UNLABELLED_TOKEN = re.compile(
    r"""\b (?=[a-z-]{0,20}[0-9]) (?=[0-9-]{0,20}[a-z])
    (?: [0-9a-z]{16,128}+ | [0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12} ) \b""",
    re.VERBOSE,
)
# Beside one of these, such a mix is a checksum, a part's number or a file's name.
NAMES_A_FACT = re.compile(
    r"sha|md5|sum|hash|commit|sku|model|part|serial|vin|code|item|mpn|isbn|编号|代码|型号|/|\.[a-z]"
)


class Wording(NamedTuple):
    """The pattern is slow, so it runs only on a line that has one of its cues."""

    cues: re.Pattern[str]
    pattern: re.Pattern[str]


IN_SHORT_LINES = [
    Wording(re.compile(cues), re.compile(pattern, re.VERBOSE))
    for cues, pattern in (
        (_AGE_CUES, _AGE),
        (_CLOCK_CUES, _CLOCK),
        (_COUNTER_CUES, _COUNTER),
        (_TOKEN_CUES, _TOKEN),
    )
]
CUES_WITHOUT_DIGIT = re.compile(" ago|just now|terday|today|no [clrv]|刚刚|前|昨天|vor ein|il y a|hace un")

# In the middle of a sentence, "5 days ago" is what its writer typed.
_BEFORE_STAMP = r"(?: ^ | (?<=[.!?·•|(–—-]) | \b(?:posted|updated|edited|published|asked|answered) ) \ ?"
IN_PROSE = re.compile(
    rf"""
    {_BEFORE_STAMP} {_ROUGHLY} [0-9]{{1,3}}\ {_SHORT_UNIT}\ ago
  | [0-9]{{1,3}}\ ?(?:秒|分钟|小时|天)前 | {_TOKEN}
  | \b (?:views|likes|comments):\ ? {_COUNT} | (?:浏览|阅读|点击|评论) (?:次数|[量数])? [:：]\ ? {_COUNT}
    """,
    re.VERBOSE,
)
# These are for text as it is written, since to put a paragraph in lower case takes as long as the search.
CUES_IN_PROSE = (" ago", "iews:", "ikes:", "omments:", "oken", "ession", " ID")
CUES_IN_CJK_PROSE = (*CUES_IN_PROSE, "秒前", "钟前", "时前", "天前", "浏览", "阅读", "点击", "评论")

# What stands around a counter or a clock in its line, and says nothing by itself.
FILLER = re.compile(
    r"""(?:
        \b (?: posted | published | updated | edited | asked | answered | added | last | this | the | our
             | page | article | post | story | thread | topic | item | product | site | has | have | been
             | was | is | are | there | you | it | at | on | in | and | now | right | currently | today
             | so\ far | total | helpful | ref | id | by\ \S{1,30}+ (?:\ \S{1,30}+)? ) \b
      | 本[文页站]|[已共]有?|[被您是于客者]|更新|发[布表]|最后|时间 | [\W_]
    ){0,80}+""",
    re.VERBOSE,
)
