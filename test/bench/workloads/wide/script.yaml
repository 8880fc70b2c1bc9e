nodes:
  survey:
    r:
      urls: [in/survey.csv]
      columns: {
        c000: int, c001: decimal2, c002: string, c003: int, c004: decimal2, c005: string, c006: int, c007: decimal2, c008: string,
        c009: int, c010: decimal2, c011: string, c012: int, c013: decimal2, c014: string, c015: int, c016: decimal2, c017: string,
        c018: int, c019: decimal2, c020: string, c021: int, c022: decimal2, c023: string, c024: int, c025: decimal2, c026: string,
        c027: int, c028: decimal2, c029: string, c030: int, c031: decimal2, c032: string, c033: int, c034: decimal2, c035: string,
        c036: int, c037: decimal2, c038: string, c039: int, c040: decimal2, c041: string, c042: int, c043: decimal2, c044: string,
        c045: int, c046: decimal2, c047: string, c048: int, c049: decimal2, c050: string, c051: int, c052: decimal2, c053: string,
        c054: int, c055: decimal2, c056: string, c057: int, c058: decimal2, c059: string, c060: int, c061: decimal2, c062: string,
        c063: int, c064: decimal2, c065: string, c066: int, c067: decimal2, c068: string, c069: int, c070: decimal2, c071: string,
        c072: int, c073: decimal2, c074: string, c075: int, c076: decimal2, c077: string, c078: int, c079: decimal2, c080: string,
        c081: int, c082: decimal2, c083: string, c084: int, c085: decimal2, c086: string, c087: int, c088: decimal2, c089: string,
        c090: int, c091: decimal2, c092: string, c093: int, c094: decimal2, c095: string, c096: int, c097: decimal2, c098: string,
        c099: int, c100: decimal2, c101: string, c102: int, c103: decimal2, c104: string, c105: int, c106: decimal2, c107: string,
        c108: int, c109: decimal2, c110: string, c111: int, c112: decimal2, c113: string, c114: int, c115: decimal2, c116: string,
        c117: int, c118: decimal2, c119: string, c120: int, c121: decimal2, c122: string, c123: int, c124: decimal2, c125: string,
        c126: int, c127: decimal2, c128: string, c129: int, c130: decimal2, c131: string, c132: int, c133: decimal2, c134: string,
        c135: int, c136: decimal2, c137: string, c138: int, c139: decimal2, c140: string, c141: int, c142: decimal2, c143: string,
        c144: int, c145: decimal2, c146: string, c147: int, c148: decimal2, c149: string, c150: int, c151: decimal2, c152: string,
        c153: int, c154: decimal2, c155: string, c156: int, c157: decimal2, c158: string, c159: int, c160: decimal2, c161: string,
        c162: int, c163: decimal2, c164: string, c165: int, c166: decimal2, c167: string, c168: int, c169: decimal2, c170: string,
        c171: int, c172: decimal2, c173: string, c174: int, c175: decimal2, c176: string, c177: int, c178: decimal2, c179: string,
        c180: int, c181: decimal2, c182: string, c183: int, c184: decimal2, c185: string, c186: int, c187: decimal2, c188: string,
        c189: int, c190: decimal2, c191: string, c192: int, c193: decimal2, c194: string, c195: int, c196: decimal2, c197: string,
        c198: int, c199: decimal2, c200: string, c201: int, c202: decimal2, c203: string, c204: int, c205: decimal2, c206: string,
        c207: int, c208: decimal2, c209: string, c210: int, c211: decimal2, c212: string, c213: int, c214: decimal2, c215: string,
        c216: int, c217: decimal2, c218: string, c219: int, c220: decimal2, c221: string, c222: int, c223: decimal2, c224: string,
        c225: int, c226: decimal2, c227: string, c228: int, c229: decimal2, c230: string, c231: int, c232: decimal2, c233: string,
        c234: int, c235: decimal2, c236: string, c237: int, c238: decimal2, c239: string, c240: int, c241: decimal2, c242: string,
        c243: int, c244: decimal2, c245: string, c246: int, c247: decimal2, c248: string, c249: int, c250: decimal2, c251: string,
        c252: int, c253: decimal2, c254: string, c255: int, c256: decimal2, c257: string, c258: int, c259: decimal2, c260: string,
        c261: int, c262: decimal2, c263: string, c264: int, c265: decimal2, c266: string, c267: int, c268: decimal2, c269: string,
        c270: int, c271: decimal2, c272: string, c273: int, c274: decimal2, c275: string, c276: int, c277: decimal2, c278: string,
        c279: int, c280: decimal2, c281: string, c282: int, c283: decimal2, c284: string, c285: int, c286: decimal2, c287: string,
        c288: int, c289: decimal2, c290: string, c291: int, c292: decimal2, c293: string, c294: int, c295: decimal2, c296: string,
        c297: int, c298: decimal2, c299: string}

  totals:
    r: survey
    p: {group_by: [c002]}
    w:
      fields: {
        c000: sum(r.c000), c010: sum(r.c010), c030: sum(r.c030), c040: sum(r.c040), c060: sum(r.c060),
        c070: sum(r.c070), c090: sum(r.c090), c100: sum(r.c100), c120: sum(r.c120), c130: sum(r.c130),
        c150: sum(r.c150), c160: sum(r.c160), c180: sum(r.c180), c190: sum(r.c190), c210: sum(r.c210),
        c220: sum(r.c220), c240: sum(r.c240), c250: sum(r.c250), c270: sum(r.c270), c280: sum(r.c280)}

  write:
    r: totals
    w: {url_template: out/totals.csv}
