# What `outlinevec data fetch` can get. `folder` is under data/, here and in a `--from` folder.
# A download is one file (`into` is its name), an archive (`members` are unpacked below `into`,
# less the path before the first *), or a sitemap (its pages whose paths match `members`).
# An archive's top folder is ignored when matching.
security-attack:
  folder: corpora/security-attack
  credit: The MITRE Corporation
  licence: ATT&CK terms of use
  downloads:
    - url: https://raw.githubusercontent.com/mitre/cti/ATT%26CK-v17.1/enterprise-attack/enterprise-attack.json
    - url: https://raw.githubusercontent.com/mitre/cti/ATT%26CK-v17.1/mobile-attack/mobile-attack.json
    - url: https://raw.githubusercontent.com/mitre/cti/ATT%26CK-v17.1/ics-attack/ics-attack.json
security-blogs:
  folder: corpora/security-blogs
  credit: the blogs' authors; AnnoCTR by Lange et al., Bosch
  licence: CC BY-SA 4.0, and each blog's own
  downloads:
    - url: https://github.com/boschresearch/anno-ctr-lrec-coling-2024/archive/HEAD.tar.gz
      members: [AnnoCTR/all/text/*.txt]
      into: annoctr/AnnoCTR/all/text
security-reference:
  folder: corpora/security-reference
  credit: OWASP; the Forensics Wiki
  licence: CC BY-SA
  downloads:
    - url: https://github.com/OWASP/CheatSheetSeries/archive/refs/heads/gh-pages.tar.gz
      members: [cheatsheets/*.html]
      into: owasp-cheatsheets/cheatsheets
    - url: https://github.com/OWASP/wstg/archive/refs/heads/gh-pages.tar.gz
      members: [latest/*.html]
      into: owasp-wstg/latest
    - url: https://github.com/forensicswiki/wiki/archive/HEAD.tar.gz
      members: [docs/*.md]
      into: forensicswiki/docs
attack:
  folder: benchmarks/attack
  credit: The MITRE Corporation
  licence: ATT&CK terms of use
  downloads:
    - url: https://raw.githubusercontent.com/mitre/cti/ATT%26CK-v12.0/enterprise-attack/enterprise-attack.json
      into: enterprise-v12.0.json
    - url: https://raw.githubusercontent.com/mitre/cti/ATT%26CK-v18.1/enterprise-attack/enterprise-attack.json
      into: enterprise-v18.1.json
tram:
  folder: benchmarks/tram
  credit: Center for Threat-Informed Defense
  licence: Apache 2.0
  downloads:
    - url: https://raw.githubusercontent.com/center-for-threat-informed-defense/tram/HEAD/data/tram2-data/single_label.json
      into: single_label.json
annoctr:
  folder: benchmarks/annoctr
  credit: Lange et al., Bosch
  licence: CC BY-SA 4.0
  downloads:
    - url: https://github.com/boschresearch/anno-ctr-lrec-coling-2024/archive/HEAD.tar.gz
      members: [AnnoCTR/all/linking/*.json]
      into: linking
    - url: https://github.com/boschresearch/anno-ctr-lrec-coling-2024/archive/HEAD.tar.gz
      members: [AnnoCTR/text/*.txt]
      into: text
mrpc:
  folder: benchmarks/mrpc
  credit: Dolan, Brockett and Quirk
  licence: Microsoft Research licence
  non_commercial: true
  downloads:
    - url: https://dl.fbaipublicfiles.com/senteval/senteval_data/msr_paraphrase_train.txt
      into: msr_paraphrase_train.txt
    - url: https://dl.fbaipublicfiles.com/senteval/senteval_data/msr_paraphrase_test.txt
      into: msr_paraphrase_test.txt
sick:
  folder: benchmarks/sick
  credit: Marelli et al.
  licence: CC BY-NC-SA 3.0
  non_commercial: true
  downloads:
    - url: http://alt.qcri.org/semeval2014/task1/data/uploads/sick_train.zip
      members: ["*.txt"]
    - url: http://alt.qcri.org/semeval2014/task1/data/uploads/sick_trial.zip
      members: ["*.txt"]
    - url: http://alt.qcri.org/semeval2014/task1/data/uploads/sick_test_annotated.zip
      members: ["*.txt"]
stsbenchmark:
  folder: benchmarks/stsbenchmark
  credit: Cer, Diab, Agirre, Lopez-Gazpio and Specia
  licence: several licences
  non_commercial: true
  downloads:
    - url: http://ixa2.si.ehu.eus/stswiki/images/4/48/Stsbenchmark.tar.gz
      members: ["*.csv", "*.txt"]
wikipedia:
  folder: corpora/wikipedia-linked-2017
  credit: Wikipedia contributors
  licence: CC BY-SA 3.0
  by_hand: get a Wikimedia Enterprise HTML dump (.json.tar.gz), and name it under `sources`
dailydialog:
  folder: benchmarks/dailydialog
  credit: Li et al.
  licence: CC BY-NC-SA 4.0
  non_commercial: true
  downloads:
    - url: https://aclanthology.org/attachments/I17-1099.Datasets.zip
      members: ["*/dialogues_train.txt", "*/dialogues_validation.txt", "*/dialogues_test.txt"]
wikicoref:
  folder: benchmarks/wikicoref
  credit: Ghaddar and Langlais
  licence: no licence stated
  downloads:
    - url: http://rali.iro.umontreal.ca/rali/sites/default/files/resources/wikicoref/WikiCoref.tar.gz
      members: ["Evaluation/*-OntoNotesScheme"]
      into: Evaluation
gap:
  folder: benchmarks/gap
  credit: Webster, Recasens, Axelrod and Baldridge
  licence: Apache 2.0
  downloads:
    - url: https://github.com/google-research-datasets/gap-coreference/archive/HEAD.tar.gz
      members: ["*.tsv"]
