# Your own table: CSV or other delimited text, Excel, Parquet, R, Stata, SAS, ARFF, or a zip of one
_target_: ensemble_lab.data.io.files.load
path: null
target: null  # the column to predict; leave it out to predict the forward return of price

features: null  # a list of columns; null takes all that have no other role
drop: []
keep: []  # columns to use although they look like a date, an identifier, a price or the target
categorical: []  # columns of numbers that are labels
weight: null  # sample weights for fitting and scoring: a column, or uniqueness

task: null  # classification or regression; null decides by the target's values
positive: null  # the positive one of two classes
classes: null  # null, sign (above center or not) or threshold (three classes, center ± threshold)
center: 0.0
threshold: 0.02
relative: null  # demean or rank the target within each date

time: null
entity: null
label_end: null  # a column of the dates on which labels are known
price: null
returns: null  # a column of each row's return since the previous date; serves instead of price
percent: null  # true if those returns are in percent
wide: false  # every column but the time holds one asset's prices
jumps: null  # moves that look like splits or wrong prices: null stops; keep, or drop
horizon: null  # how many dates a label spans; null is 1
lags: null  # trailing returns of price to add, such as [1,5,20]
period: null  # day, week, month, quarter or year: move each date to its period's end
normalize: false  # rank features within each date

missing: []  # further marks for a missing value; COLUMN:mark applies to one column
decimal: null  # point or comma
dayfirst: null  # true reads 01/02/2020 as 1 February
date_format: null  # a strptime pattern
columns: null  # the names, for a file without a header
table: null  # which of several tables, from 1, or all
sheet: null  # which sheet of a workbook, data frame of an .RData file, or file of a zip
pad_rows: false  # read the cells that a short row lacks at its end as missing
delimiter: null
encoding: null
